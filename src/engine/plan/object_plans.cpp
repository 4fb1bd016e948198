#include "engine/plan/object_plans.hpp"

#include "base/text.hpp"
#include "engine/webhooks/suspension.hpp"
#include "graph/missing_kinds.hpp"
#include "health/health.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"
#include "manifest/lifecycle.hpp"
#include "manifest/namespaces.hpp"
#include "ownership/added_fields.hpp"
#include "safety/losses.hpp"

namespace keelson::engine {
namespace {

// Helm marks neither hooks nor crds/. An object that two releases share keeps the marks of the first.
std::optional<ownership::HelmRelease> release_for(const ApplyPolicy& policy, const Object& object,
                                                  const Json& live) {
  const auto found = policy.releases.find(object.source);
  if (found == policy.releases.end() || object.is_from_crds_folder || hook_of(object)) return std::nullopt;
  const ownership::HelmRelease& release = found->second;
  if (object.body == bare_namespace(release.ns)) return std::nullopt;
  const std::string marked = ownership::helm_release_of(live);
  const bool is_anothers = !marked.empty() && marked != format("{}/{}", release.ns, release.name) &&
                           !ownership::other_apps(live, policy.permissions.app).empty();
  return is_anothers ? std::nullopt : std::optional{release};
}

std::set<GroupKind> terminating_kinds(const ApplyPlan& plan, const ApplyState& state) {
  std::set<GroupKind> found;
  for (graph::ObjectId id = 0; id < plan.objects.size(); ++id) {
    if (plan.objects[id].key == kinds::kCrd && is_terminating(state.objects[id].live.object)) {
      found.insert(kind_defined_by(plan.objects[id].body));
    }
  }
  return found;
}

// For an object that the inventory has. `ns` is its namespace, as it is on the cluster.
ApplyMode mode_of(const ApplyPolicy& policy, const Object& object, const ObjectPlan& planned,
                  const ObjectState& current, const Json& ns, const std::set<GroupKind>& terminating) {
  const Json& live = current.live.object;
  if (current.entry.hash != planned.hash || is_terminating(ns)) return ApplyMode::Write;
  if (current.entry.completed && (current.live.is_absent() || is_terminating(live)))
    return ApplyMode::AlreadyRan;
  const bool going = is_terminating(live) || terminating.contains(object.key.group_kind());
  const bool as_left =
      current.live.is_present() && uid_of(live) == current.entry.uid &&
      ownership::fingerprint(live, policy.manager, planned.external) == current.entry.fingerprint;
  const bool suspended = is_webhook_configuration(object.key) && is_suspended(make_object(live), policy);
  return as_left && !going && !suspended ? ApplyMode::Unchanged : ApplyMode::Write;
}

}  // namespace

void plan_objects(ApplyPlan& plan, ApplyState& state, const Inventory& inventory,
                  const LiveNamespaces& namespaces, const Autoscaled& autoscaled) {
  const std::set<GroupKind> terminating = terminating_kinds(plan, state);
  for (graph::ObjectId id = 0; id < plan.objects.size(); ++id) {
    const Object& object = plan.objects[id];
    ObjectPlan& planned = plan.object_plans[id];
    ObjectState& current = state.objects[id];
    const bool is_autoscaled = autoscaled.has(object.key, current.live.object);
    planned.external = ownership::external_fields(object, is_autoscaled, plan.policy.ignored_fields);
    planned.release = release_for(plan.policy, object, current.live.object);
    planned.was_absent = current.live.is_absent();
    planned.was_overdue = health::is_overdue(current.live.object);
    std::optional<ownership::Origin> recorded;
    if (const auto entry = inventory.find(object.key); entry != inventory.end()) {
      recorded = entry->second.origin;
      current.entry = entry->second;
      planned.mode = mode_of(plan.policy, object, planned, current,
                             namespace_of(namespaces, object.key).object, terminating);
    }
    planned.origin = current.live.is_known() && planned.mode != ApplyMode::AlreadyRan
                         ? ownership::origin_of(current.live.object, plan.policy.permissions.app, recorded)
                         : recorded.value_or(ownership::Origin::Found);
    planned.runs_again = object.key == kinds::kJob && !hook_of(object) &&
                         has_condition(current.live.object, "Failed") && !is_terminating(current.live.object);
    if (planned.runs_again) planned.mode = ApplyMode::Write;
    if (plan.policy.strict && !hook_of(object)) {
      planned.unwanted = ownership::added_fields(object.body, current.live.object, planned.external);
      current.loses = safety::loss_by_removing(current.live.object, planned.unwanted);
      if (planned.mode == ApplyMode::Unchanged && !planned.unwanted.empty()) planned.mode = ApplyMode::Write;
    }
    const Handling handling = handling_of(object.body);
    if (handling == Handling::Await) planned.mode = ApplyMode::Await;
    if (handling == Handling::CreateOnly && current.live.is_present() &&
        !is_terminating(current.live.object)) {
      planned.mode = ApplyMode::Unchanged;
    }
  }
}

void foresee_schema_changes(ApplyPlan& plan) {
  std::set<GroupKind> defined;
  std::set<graph::ObjectId> bringers;
  for (graph::ObjectId id = 0; id < plan.objects.size(); ++id) {
    const Object& object = plan.objects[id];
    if (!plan.object_plans[id].writes()) continue;
    if (object.key == kinds::kCrd) defined.insert(kind_defined_by(object.body));
    if (graph::may_bring_schemas(object)) bringers.insert(id);
  }
  for (graph::ObjectId id = 0; id < plan.objects.size(); ++id) {
    const ObjectKey& key = plan.objects[id].key;
    // What an object brings comes too late for itself.
    const bool others_may_bring_one = bringers.size() > bringers.count(id);
    plan.object_plans[id].schema_may_change =
        !is_built_in_group(key.group) && (others_may_bring_one || defined.contains(key.group_kind()));
  }
}

}  // namespace keelson::engine
