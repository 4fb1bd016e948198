#include "engine/webhooks/suspension.hpp"

#include "base/text.hpp"
#include "cluster/get_many.hpp"
#include "cluster/resources.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

constexpr std::string_view kSuspendedBy = "keelson.dev/suspended-by";
constexpr std::string_view kSuspendedWebhooks = "keelson.dev/suspended-webhooks";

// Moves the webhooks between the configuration's list and its annotation.
Result<> set_suspended(cluster::Api& api, const ObjectKey& key, const std::string& manager, bool suspended) {
  const auto target = cluster::target_of(cluster::resources::of_webhook_configuration(key), key);
  const std::string doing = format("{} {}", suspended ? "suspend" : "restore", to_string(key));
  for (;;) {
    const auto live = api.find(target);
    if (!live) return explain(live.error(), doing);
    if (live->is_null() || annotation(*live, kSuspendedWebhooks).empty() != suspended) return {};
    Json change = JsonObject{{"webhooks", nullptr}};
    Json stash, holder;
    if (suspended) {
      stash = to_json(items_at(*live, "webhooks"));
      holder = manager;
    } else if (items_at(*live, "webhooks").empty()) {
      make_at(change, "webhooks") = parse_json(annotation(*live, kSuspendedWebhooks)).value_or(nullptr);
    } else {
      erase_at(change, "webhooks");  // Its controller has written newer ones.
    }
    make_at(change, "metadata.annotations") = JsonObject{{kSuspendedWebhooks, stash}, {kSuspendedBy, holder}};
    make_at(change, "metadata.resourceVersion") = at(*live, "metadata.resourceVersion");
    const auto written = api.patch(target, cluster::Patch::Merge, change, {.manager = manager});
    if (written) return {};
    if (!failed_with(written, cluster::Fault::Stale)) return explain(written.error(), doing);
  }
}

}  // namespace

bool is_suspended(const Object& live_configuration, const ApplyPolicy& policy) {
  return includes(policy.suspend_webhooks, live_configuration.key.name) ||
         annotation(live_configuration.body, kSuspendedBy) == policy.manager;
}

Diagnostics check_suspensions(const ApplyPlan& plan) {
  std::vector<std::string> names;
  for (const Object& configuration : plan.webhook_configurations) names.push_back(configuration.key.name);
  Diagnostics errors;
  for (const std::string& name : plan.policy.suspend_webhooks) {
    if (includes(names, name)) continue;
    errors.push_back({.code = "bad-option",
                      .message = format("found no webhook configuration named {} to suspend", name),
                      .help = names.empty() ? "the cluster has none, or you lack the right to list them"
                                            : "the cluster has " + some_of(names, 10)});
  }
  return errors;
}

Result<> suspend_webhooks(cluster::Api& api, const ObjectKey& configuration, const std::string& manager) {
  return set_suspended(api, configuration, manager, true);
}

Result<> restore_webhooks(cluster::Api& api, const ObjectKey& configuration, const std::string& manager) {
  return set_suspended(api, configuration, manager, false);
}

Result<> restore_all_webhooks(cluster::Api& api, const std::string& manager) {
  for (const Object& configuration : cluster::list_webhook_configurations(api)) {
    if (annotation(configuration.body, kSuspendedBy) != manager) continue;
    if (auto restored = restore_webhooks(api, configuration.key, manager); !restored) return restored;
  }
  return {};
}

}  // namespace keelson::engine
