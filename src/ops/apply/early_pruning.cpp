#include "ops/apply/early_pruning.hpp"

#include <algorithm>

#include "app/removal/removal_plan.hpp"
#include "ops/apply/pruning.hpp"
#include "ops/hooks.hpp"

namespace keelson::ops {

engine::Judge early_pruning_judge(engine::Run& run, const Preparation& prepared, const app::Record& record,
                                  app::Store& store, const std::set<ObjectKey>& spared) {
  return [&run, &prepared, &record, &store, &spared](const Json& live) -> safety::Verdict {
    const ObjectKey key = key_of(live);
    safety::RemovalRequest request =
        pruning_request(prepared.plan, prepared.state, record, prepared.provenance);
    request.spared = spared;
    const auto leaving = recall_leaving_components(prepared.record, store, prepared.provenance, request);
    recall_manifests(prepared.record, store, request);
    if (!leaving) return safety::Objection{key, leaving.error().message};
    if (prepared.plan.policy.hooks.enabled && request.of_leaving_components.contains(key) &&
        !HookRun{leaving->objects, Operation::Delete, Phase::Before}.empty())
      return safety::Objection{key, "pre-delete hooks must run first"};
    // The bundle's workloads may not have been written yet.
    request.is_preview = true;
    const app::RemovalPlan removal = app::plan_removal(run, prepared.plan.served, request);
    const auto permit = std::ranges::find(removal.permits, key, &safety::Permit::key);
    if (!removal.unreadable.empty() || permit == removal.permits.end())
      return safety::Objection{key, "this run does not prune it"};
    return *permit;
  };
}

}  // namespace keelson::ops
