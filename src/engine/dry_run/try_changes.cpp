#include "engine/dry_run/try_changes.hpp"

#include "base/text.hpp"
#include "engine/apply/leftovers.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/apply/writer.hpp"
#include "engine/dry_run/dry_write.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

// A webhook that hangs must not hold up the run that mends it.
constexpr Duration kLongestTrial = 3s;

bool writes_a_mutator(const ApplyPlan& plan) {
  for (ObjectId id = 0; id < plan.objects.size(); ++id) {
    const ObjectKey& key = plan.objects[id].key;
    if (key.group == kinds::kMutatingWebhooks.group && key.kind.starts_with("Mutating") &&
        plan.object_plans[id].writes())
      return true;
  }
  return false;
}

std::vector<ObjectId> worth_trying(const ApplyPlan& plan, const ApplyState& state) {
  std::vector<ObjectId> changed, added;
  for (ObjectId id = 0; id < plan.objects.size(); ++id) {
    const Object& object = plan.objects[id];
    const ObjectPlan& planned = plan.object_plans[id];
    const cluster::LiveObject& live = state.objects[id].live;
    if (planned.mode != ApplyMode::Write || planned.schema_may_change || plan.is_hook(id) ||
        object.key == kinds::kCrd || plan.served.find(object) == nullptr)
      continue;
    // Without a record nothing tells what has changed, so only the kinds that are mostly immutable are tried.
    const bool is_likely = !plan.policy.label.empty() || is_storage(object.key) || is_workload(object.key) ||
                           object.key == kinds::kService;
    if (is_likely && live.is_present() && !is_terminating(live.object)) changed.push_back(id);
    // A Pod's validity depends on what else is in its namespace.
    if (live.is_absent() && object.key != kinds::kPod) added.push_back(id);
  }
  // A run that only adds leaves nothing half changed, and a new mutator may complete what is added.
  if (!changed.empty() && !writes_a_mutator(plan)) changed.insert(changed.end(), added.begin(), added.end());
  return changed;
}

Diagnostic refusal_of(const Object& object, const cluster::Error& error) {
  Diagnostic refusal = explain_refusal(object.key, error, "apply").diagnostic;
  refusal.where = object.where;
  return refusal;
}

std::optional<Diagnostic> lasting_refusal(Run& run, const ApplyPlan& plan, ObjectId id, const Json& seen) {
  const Object& object = plan.objects[id];
  const ApplyPolicy& policy = plan.policy;
  const auto target = cluster::target_of(*plan.served.find(object), object.key);
  const auto body_over = [&](const Json& live) {
    return body_to_send(object.body, plan.object_plans[id], live, policy);
  };
  const auto is_lasting = [](const cluster::Error& error) {
    return error.fault == cluster::Fault::Immutable ||
           (error.fault == cluster::Fault::Invalid && !items_at(error.causes).empty() &&
            error.cause != cluster::Cause::AlreadyAllocated);
  };
  const auto plain = run.api().patch(
      target, cluster::Patch::Apply, body_over(seen),
      {.manager = policy.manager, .force = true, .dry_run = true, .detail = cluster::Detail::Metadata});
  if (plain ? !drops_cluster_ip(object.body, seen, policy.manager) : !is_lasting(plain.error()))
    return std::nullopt;
  if (seen.is_null() && !plain) return refusal_of(object, plain.error());
  const Json live = run.api().find(target).value_or(nullptr);
  if (live.is_null()) return std::nullopt;
  if (object.key == kinds::kSecret) run.redactor().learn(live);
  const auto written = write_dry(run, plan, object, live, body_over(live));
  const bool must_stay = written && written->replacement && !*written->replacement;
  if (written ? !must_stay : !is_lasting(written.error())) return std::nullopt;
  Diagnostic refusal = refusal_of(
      object, with_precise_blame(written ? written->immutable : written.error(), object.body, live));
  if (must_stay) add_objection(refusal, written->replacement->error());
  return refusal;
}

}  // namespace

Diagnostics try_changes(Run& run, const ApplyPlan& plan, const ApplyState& state) {
  const std::vector<ObjectId> ids = worth_trying(plan, state);
  std::vector<std::optional<Diagnostic>> refusals(ids.size());
  for_each_index(run.loop(), ids.size(), [&](std::size_t i) {
    within(run.loop(), kLongestTrial,
           [&] { refusals[i] = lasting_refusal(run, plan, ids[i], state.objects[ids[i]].live.object); });
  });
  Diagnostics all;
  for (auto& refusal : refusals) {
    if (refusal) all.push_back(std::move(*refusal));
  }
  return all;
}

}  // namespace keelson::engine
