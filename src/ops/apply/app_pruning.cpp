#include "ops/apply/app_pruning.hpp"

#include "app/removal/removal.hpp"
#include "base/errors.hpp"
#include "cluster/discovery.hpp"
#include "ops/apply/pruning.hpp"

namespace keelson::ops {

bool AppPruning::prune(const safety::RemovalRequest& request) {
  if (request.keys.empty()) return true;

  app::RemovalPlan removal;
  Result<app::Saved> locked = app::Saved::Yes;
  const bool planned = run_.stage("working out what to prune", [&]() -> Result<> {
    // The bundle's operators may have defined kinds since the preflight.
    auto served = cluster::discover_once_ready(run_.api());
    if (!served) return served.error();
    removal = app::plan_removal(run_, std::move(*served), request);
    if (removal.writes()) locked = app_.lock_unless_superseded();
    if (!locked) return locked.error();
    return {};
  });
  if (!planned || !app::report_unreadable(run_, removal)) return false;
  if (locked == app::Saved::Superseded) return true;
  const app::Removed removed = app::remove(run_, removal);
  for (const ObjectKey& key : removed.no_longer_the_apps) {
    record_.inventory.erase(key);
    record_.retired.erase(key);
  }
  return removed.succeeded;
}

bool AppPruning::run_hooks(HookRun& hooks, safety::RemovalRequest& request) {
  if (hooks.empty()) return true;
  for (const Object& hook : hooks.hooks()) {
    record_.retired.insert(hook.key);
    request.keys.insert(hook.key);
    request.of_leaving_components.insert(hook.key);
  }
  const auto enter = [&] {
    const auto locked = app_.lock_unless_superseded();
    return locked ? hooks.enter_in(record_, app_) : without_value(locked);
  };
  return run_.stage("updating the app's record", enter) && hooks.run(session_, app_.id().ns, app_.id());
}

bool AppPruning::prune_retired(const Preparation& prepared, std::vector<std::string> remove_finalizers,
                               std::set<ObjectKey> spared) {
  safety::RemovalRequest request =
      pruning_request(prepared.plan, prepared.state, record_, prepared.provenance);
  if (request.keys.empty()) return true;
  request.permissions.remove_finalizers = std::move(remove_finalizers);
  request.spared = std::move(spared);
  Objects leaving;
  const bool recalled = run_.stage("working out what to prune", [&]() -> Result<> {
    auto input = recall_leaving_components(prepared.record, app_.store(), prepared.provenance, request);
    recall_manifests(prepared.record, app_.store(), request);
    if (!prepared.plan.policy.hooks.enabled) return {};
    if (!input) return input.error();
    leaving = std::move(input->objects);
    return {};
  });
  HookRun before{leaving, Operation::Delete, Phase::Before}, after{leaving, Operation::Delete, Phase::After};
  if (!recalled || !run_hooks(before, request)) return false;
  if (!after.empty()) {
    request.postponed = after.needs_in(leaving);
    if (!prune(request) || !run_hooks(after, request)) return false;
    request.postponed.reset();
  }
  if (!prune(request)) return false;
  // What was kept must not have the hooks run again.
  for (const ObjectKey& key : request.of_leaving_components) {
    if (record_.inventory.contains(key)) record_.inventory.at(key).component.clear();
  }
  return true;
}

}  // namespace keelson::ops
