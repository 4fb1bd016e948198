#include "engine/crd/instance_check.hpp"

#include "engine/crd/field_owners.hpp"
#include "manifest/managed_fields.hpp"
#include "safety/gate.hpp"
#include "schema/coerce.hpp"
#include "schema/crd_versions.hpp"
#include "schema/keywords.hpp"

namespace keelson::engine {
namespace {

constexpr std::size_t kExamplesPerHarm = 3;

// Unknown fields can have any names, so without a limit memory would grow with the instances.
constexpr std::size_t kMostHarms = 100;

std::set<std::string> flawed_paths(const schema::Validation& validation) {
  std::set<std::string> paths;
  for (const auto& path : validation.unknown) paths.insert(schema::path_pattern(path));
  for (const auto& violation : validation.violations) paths.insert(schema::path_pattern(violation.path));
  return paths;
}

bool would_be_pruned(const Json& instance, const CrdPolicy& policy) {
  const ObjectKey key = key_of(instance);
  if (!policy.prunes || policy.left_out.contains(key)) return false;
  if (policy.inventory != nullptr && !policy.inventory->contains(key)) return false;
  const safety::Permissions permissions = pruning_permissions(policy);
  safety::Evidence evidence{key, instance, ownership::other_apps(instance, permissions.app)};
  if (policy.inventory != nullptr) evidence.origin = policy.inventory->at(key).origin;
  return safety::decide(safety::Act::Prune, evidence, permissions).has_value();
}

}  // namespace

safety::Permissions pruning_permissions(const CrdPolicy& policy) {
  safety::Permissions permissions = policy.permissions;
  permissions.app = ownership::app_with_manager(policy.manager);
  return permissions;
}

void Impact::add(const ObjectKey& key, const std::set<Harm>& suffered) {
  for (const Harm& harm : suffered) {
    if (harms.size() < kMostHarms || harms.contains(harm)) harms[harm].add(key);
  }
}

void InstanceCount::add(const ObjectKey& key) {
  if (++count <= kExamplesPerHarm) examples.push_back(key.ns.empty() ? key.name : key.ns + "/" + key.name);
}

InstanceCheck::InstanceCheck(const Json& live_crd, const Json& next_crd,
                             const schema::VersionTransition& transition, const Objects& bundle,
                             const CrdPolicy& policy, schema::KubeVersion release)
    : before_(schema::schema_of(live_crd, transition.from), release),
      after_(schema::schema_of(next_crd, transition.to), release),
      validated_(transition.validated),
      converts_(schema::converts_by_webhook(live_crd)),
      policy_(policy) {
  const GroupKind kind = kind_defined_by(next_crd);
  for (const Object& object : bundle) {
    if (object.key.kind != kind.kind || object.key.group != kind.group) continue;
    flaws_in_bundle_[object.key] = flawed_paths(after_.validate(object.body));
  }
}

void InstanceCheck::examine(const Json& instance, Impact& impact) const {
  ++impact.examined;
  const ObjectKey key = key_of(instance);
  std::set<Harm> harms = harms_to(instance, false);
  if (harms.empty() || flaws_in_bundle_.contains(key) || !would_be_pruned(instance, policy_))
    return impact.add(key, harms);
  const std::set<Harm> in_any_case = harms_to(instance, true);
  impact.add(key, in_any_case);
  std::erase_if(harms, [&](const Harm& harm) { return in_any_case.contains(harm); });
  if (!harms.empty()) impact.leaving.emplace(uid_of(instance), Impact::Leaving{key, std::move(harms)});
}

std::set<Harm> InstanceCheck::harms_to(const Json& instance, bool is_pruned) const {
  const schema::Validation outcome = after_.validate(instance);
  std::set<Harm> harms;
  for (const auto& path : outcome.unknown) {
    if (schema::follow(instance, path)->is_null() || is_mere_default(instance, path)) continue;
    if (!is_ours_to_change(instance, path, is_pruned)) harms.insert({.path = schema::path_pattern(path)});
  }
  if (!validated_ || outcome.violations.empty() || !before_.validate(instance).violations.empty())
    return harms;
  for (const auto& [path, problem] : outcome.violations) {
    if (!is_ours_to_change(instance, path, is_pruned)) harms.insert({schema::path_pattern(path), problem});
  }
  return harms;
}

// The server fills defaults in on every read; one that nobody has set is nobody's data.
bool InstanceCheck::is_mere_default(const Json& instance, const schema::InstancePath& path) const {
  const Json& node = schema::keywords::node_at(before_.root(), path);
  Json fallback = nullptr;
  schema::fill_defaults(fallback, node);
  return schema::keywords::fingerprint(fallback) ==
             schema::keywords::fingerprint(*schema::follow(instance, path)) &&
         !managed_entries(instance).empty() && managers_at(instance, path, before_.root(), converts_).empty();
}

bool InstanceCheck::is_ours_to_change(const Json& instance, const schema::InstancePath& path,
                                      bool is_pruned) const {
  if (!is_applied_by(instance, policy_.manager)) return false;
  const auto manifest = flaws_in_bundle_.find(key_of(instance));
  const bool dealt_with =
      manifest == flaws_in_bundle_.end() ? is_pruned : !manifest->second.contains(schema::path_pattern(path));
  if (!dealt_with) return false;
  auto managers = managers_at(instance, path, before_.root(), converts_);
  const bool ours = managers.erase(policy_.manager) > 0;
  const bool missing = schema::follow(instance, path) == nullptr;
  if (!managers.empty() || !missing) return ours && managers.empty();
  // A manifest can supply a missing field only to something that it describes: not to another's list item.
  const schema::InstancePath parent(path.begin(), path.end() - 1);
  return managers_at(instance, parent, before_.root(), converts_).contains(policy_.manager);
}

}  // namespace keelson::engine
