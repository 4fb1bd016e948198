#include "operator/apps/takeover.hpp"

#include <algorithm>
#include <set>

#include "app/adopt/helm_record.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/hooks.hpp"
#include "manifest/reader.hpp"

namespace keelson::modules {
namespace {

bool is_adoption(const AppRevision& revision) { return revision.description.starts_with("adoption of "); }

// addon-operator adds labels to what Helm renders, and keelson adds the namespace.
std::multiset<std::string> comparable_bodies(const Objects& objects) {
  std::multiset<std::string> bodies;
  for (const Object& object : objects) {
    if (hook_of(object)) continue;
    Json body = object.body;
    erase_at(body, "metadata.labels");
    erase_at(body, "metadata.namespace");
    bodies.insert(to_canonical_json(body));
  }
  return bodies;
}

}  // namespace

Result<std::optional<HelmRelease>> find_helm_release(const Context& context, const std::string& module) {
  auto listed =
      context.api.list({cluster::resources::kSecrets, context.options.ns, "owner=helm,name=" + module});
  if (!listed) return explain(listed.error(), "look for Helm release " + module);
  auto& secrets = listed->items;
  // Helm would install afresh after a first install that failed, and after an uninstall.
  const auto was_installed = [](const Json& secret) {
    return label(secret, "status") == "deployed" || label(secret, "status") == "superseded";
  };
  if (std::ranges::none_of(secrets, was_installed)) return std::optional<HelmRelease>{};
  // The latest is retired last, so that a record that is half gone still says what is deployed.
  std::ranges::sort(secrets, {}, [](const Json& secret) { return parse_integer(label(secret, "version")); });
  const Json& latest = secrets.back();
  if (label(latest, "status") == "uninstalled") return std::optional<HelmRelease>{};

  HelmRelease release{.record = {.title = format("Helm release {}/{}", context.options.ns, module)}};
  for (const Json& secret : secrets)
    release.record.records.push_back({cluster::target_of(cluster::resources::kSecrets, key_of(secret))});
  if (label(latest, "status") == "deployed") {
    release.manifest = string_at(app::decode_release(latest).value_or(nullptr), "manifest");
  }
  return std::optional{std::move(release)};
}

Result<bool, Diagnostics> adopt_helm_release(Apps& apps) {
  const auto app = apps.history();
  if (!app && app.error().code != "no-such-app") return Diagnostics{app.error()};
  if (app && !std::ranges::all_of(app->revisions, is_adoption)) return is_adoption(app->revisions.front());
  Applied adopted = apps.adopt();
  if (adopted.errors.empty()) return true;
  if (adopted.errors.front().code == "no-objects") return false;
  return std::move(adopted.errors);
}

Result<> retire_adopted_release(const Context& context, Apps& apps, const std::string& module) {
  // The removal reports whatever is wrong with the app.
  const auto app = apps.history();
  if (!app || app->revisions.empty() || !is_adoption(app->revisions.front())) return {};
  const auto release = find_helm_release(context, module);
  if (!release) return release.error();
  return *release ? app::retire(context.api, (*release)->record) : Result<>{};
}

bool is_rendering_of(const HelmRelease& release, const Objects& rendered) {
  return comparable_bodies(read_manifests(release.manifest, "").objects) == comparable_bodies(rendered);
}

}  // namespace keelson::modules
