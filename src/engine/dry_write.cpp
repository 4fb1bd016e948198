#include "engine/dry_write.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "engine/backend.hpp"
#include "engine/local_apply.hpp"
#include "engine/refusal.hpp"
#include "engine/replacement.hpp"
#include "engine/suspension.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

class DryWriter {
 public:
  DryWriter(Run& run, const Installation& plan, const Object& object, const Json& live, const Json& body)
      : run_(run),
        policy_(plan.policy),
        object_(object),
        live_(live),
        body_(body),
        target_(cluster::target_of(*plan.served.find(object), object.key)) {}

  cluster::Reply<DryWrite> write() {
    cluster::Reply<Json> result = apply();
    if (inherit_fields(live_, policy_.manager)) result = after_inheriting(std::move(result));
    if (failed_with(result, cluster::Fault::Invalid) && !live_.is_null()) {
      const Json clearing = patch_for_blocking_defaults(object_.body, live_, result.error());
      if (!clearing.is_null())
        result = turn_into(apply_locally(with_merge_patch(live_, clearing), body_, policy_.manager));
    }
    if (!result && policy_.force_conflicts && contains(result.error().message, "typed live object"))
      result = turn_into(with_merge_patch(live_, body_));
    if (failed_with(result, cluster::Fault::Immutable) && may_replace(object_, live_, policy_))
      return replace();
    if (!result) return result.error();
    return DryWrite{std::move(*result)};
  }

  // The name is checked last, so "already exists" means that all else is in order.
  cluster::Reply<DryWrite> replace() {
    const auto created = run_.api().create(target_.resource, body_, {.dry_run = true});
    if (!created && created.error().fault != cluster::Fault::AlreadyExists) return created.error();
    return DryWrite{apply_locally(live_, body_, policy_.manager), true};
  }

 private:
  cluster::Reply<Json> apply() {
    cluster::WriteOptions options{.manager = policy_.manager, .dry_run = true};
    auto written = run_.api().patch(target_, cluster::Patch::Apply, body_, options);
    if (failed_with(written, cluster::Fault::FieldConflict) && policy_.force_conflicts) {
      if (const auto fields = overridden_fields(written.error()); !fields.empty()) {
        warn("overrode-fields", "this would override what others set on", some_of(fields, 8),
             "to leave a field to them, drop it from the manifest or pass --ignore-field");
      }
      options.force = true;
      written = run_.api().patch(target_, cluster::Patch::Apply, body_, options);
    }
    if (!written) return written.error();
    for (std::string& warning : written->warnings)
      warn("server-warning", "the server warns about", std::move(warning));
    return std::move(written->object);
  }

  // One dry run cannot build on another. So where a real run writes twice, the sum is worked out here, and
  // the server is asked to default and judge that.
  cluster::Reply<Json> turn_into(const Json& wanted) {
    const Json patch = merge_patch_between(substance_of(live_), substance_of(wanted));
    auto written = run_.api().patch(target_, cluster::Patch::Merge, patch,
                                    {.manager = policy_.manager, .dry_run = true});
    if (!written) return written.error();
    return std::move(written->object);
  }

  cluster::Reply<Json> after_inheriting(cluster::Reply<Json> applied) {
    if (applied) {
      const Json rest = without_inherited_fields(*applied, policy_.manager);
      return rest == *applied ? applied : turn_into(rest);
    }
    // A leftover may be what the manifest clashes with.
    const bool may_clash = policy_.force_conflicts && applied.error().fault == cluster::Fault::Invalid;
    return may_clash ? turn_into(apply_locally(live_, body_, policy_.manager)) : applied;
  }

  void warn(std::string code, std::string_view headline, std::string note, std::string help = {}) {
    run_.note({Severity::Warning,
               std::move(code),
               format("{} {}", headline, to_string(object_.key)),
               object_.where,
               {std::move(note)},
               std::move(help)});
  }

  Run& run_;
  const InstallPolicy& policy_;
  const Object& object_;
  const Json& live_;
  const Json& body_;
  cluster::Target target_;
};

bool bundle_has(const Installation& plan, const ObjectKey& key) {
  return std::ranges::find(plan.objects, key, &Object::key) != plan.objects.end();
}

// An account, a role or a class that the server looked for.
std::optional<std::string> excuse_of_absence(const cluster::Error& refusal, const Installation& plan,
                                             graph::ObjectId id) {
  if (!contains(refusal.message, " found")) return std::nullopt;
  const graph::Graph& graph = plan.order.graph;
  for (const graph::Edge& edge : graph.steps()[*graph.find(id, graph::Milestone::Applied)].edges) {
    const auto needed = graph.steps()[edge.needs].object;
    if (!needed || !plan.intents[*needed].live.is_absent()) continue;
    const ObjectKey& key = plan.objects[*needed].key;
    if (contains(refusal.message, key.name)) return format("{} does not exist yet", to_string(key));
  }
  return std::nullopt;
}

std::optional<std::string> excuse_of_webhook(const cluster::Error& refusal, const Installation& plan) {
  const auto is_named = [&](const Json& webhook) {
    return contains(refusal.message, format("webhook \"{}\"", text_at(webhook, "name")));
  };
  const auto is_ours = [&](const ObjectKey& key) { return bundle_has(plan, key); };
  for (const Object& configuration : plan.webhook_configurations) {
    if (std::ranges::none_of(items_at(configuration.body, "webhooks"), is_named)) continue;
    const std::string name = to_string(configuration.key);
    if (is_suspended(configuration, plan.policy)) return name + " would be suspended";
    const bool is_mended = is_ours(configuration.key) ||
                           std::ranges::any_of(services_called_by(configuration.body), is_ours) ||
                           (plan.policy.prune && plan.retired.contains(configuration.key));
    if (refusal.fault == cluster::Fault::WebhookDown && is_mended) return name + " does not answer yet";
  }
  return std::nullopt;
}

// A conversion webhook, or the server of an aggregated API.
std::optional<std::string> excuse_of_backend(const Installation& plan, const ObjectKey& key) {
  const auto serves_it = [&](const Object& other) {
    return other.key == kinds::kCrd
               ? kind_defined_by(other.body) == key.group_kind()
               : other.key == kinds::kApiService && text_at(other.body, "spec.group") == key.group;
  };
  if (std::ranges::none_of(plan.objects, serves_it)) return std::nullopt;
  return "the backend of its API does not answer yet";
}

}  // namespace

cluster::Reply<DryWrite> write_dry(Run& run, const Installation& plan, const Object& object, const Json& live,
                                   const Json& body) {
  return DryWriter{run, plan, object, live, body}.write();
}

cluster::Reply<DryWrite> recreate_dry(Run& run, const Installation& plan, const Object& object,
                                      const Json& live, const Json& body) {
  return DryWriter{run, plan, object, live, body}.replace();
}

std::optional<std::string> excuse_for(const cluster::Error& refusal, const Installation& plan,
                                      graph::ObjectId id) {
  const ObjectKey& key = plan.objects[id].key;
  if (contains(refusal.message, "does not support dry run")) return "a webhook takes no dry runs";
  switch (refusal.fault) {
    case cluster::Fault::NamespaceMissing: return format("namespace {} does not exist yet", key.ns);
    case cluster::Fault::Terminating: return "its old namespace or CRD must go first";
    case cluster::Fault::Forbidden:
    case cluster::Fault::NotFound: return excuse_of_absence(refusal, plan, id);
    case cluster::Fault::ApiDown: return excuse_of_backend(plan, key);
    case cluster::Fault::WebhookDown:
      if (contains(refusal.message, "conversion webhook")) return excuse_of_backend(plan, key);
      [[fallthrough]];
    case cluster::Fault::Denied: return excuse_of_webhook(refusal, plan);
    default: return std::nullopt;
  }
}

std::optional<cluster::Error> invalid_anywhere(cluster::Api& api, const Resource& resource, Json body) {
  // A Secret is not shown to another namespace's webhooks, and a Pod's validity depends on its namespace.
  const ObjectKey key = key_of(body);
  if (key == kinds::kSecret || key == kinds::kPod) return std::nullopt;
  make_at(body, "metadata.namespace") = "default";
  const auto created = api.create(resource, body, {.dry_run = true, .detail = cluster::Detail::Metadata});
  const bool is_invalid = failed_with(created, cluster::Fault::Invalid) && created.error().status == 422;
  return is_invalid ? std::optional{created.error()} : std::nullopt;
}

}  // namespace keelson::engine
