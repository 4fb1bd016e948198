#pragma once

#include <set>

#include "cluster/tracker.hpp"
#include "engine/gate/executor.hpp"
#include "engine/plan/apply_state.hpp"
#include "engine/run/scheduler.hpp"

namespace keelson::engine {

// What the steps of one apply share.
struct ApplyContext {
  Run& run;
  const ApplyPlan& plan;
  ApplyState& state;
  Judge judge_pruning;  // Empty in a run that has no record to prune by.
  cluster::Tracker tracker{run.api(), keys_to_write(plan)};
  std::set<ObjectKey> pruned_early;

  const Object& object(ObjectId id) const { return state.object(plan, id); }
  // Its kind must be served by now.
  const Resource& resource(ObjectId id) const { return *state.catalog.find(object(id)); }
  cluster::Target target(ObjectId id) const { return cluster::target_of(resource(id), object(id).key); }
};

}  // namespace keelson::engine
