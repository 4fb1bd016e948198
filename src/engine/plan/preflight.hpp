#pragma once

#include <string>

#include "engine/plan/apply_state.hpp"
#include "engine/plan/cluster_info.hpp"
#include "engine/run/run.hpp"

// Working out what an apply must do. Nothing here writes.
namespace keelson::engine {

struct Preflight {
  ApplyPlan plan;
  ApplyState state;
  Diagnostics errors;  // With any, the plan must not be carried out.
};

// Warnings go to the run. `left_out` are the app's objects that the run is not about; it ignores those that
// `objects` has too.
Preflight plan_apply(Run& run, Objects objects, const std::string& default_ns, ClusterInfo cluster_info,
                     const Inventory& inventory, ApplyPolicy policy, Objects left_out = {});

}  // namespace keelson::engine
