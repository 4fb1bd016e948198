#pragma once

#include "engine/gate/executor.hpp"
#include "engine/plan/apply_state.hpp"
#include "engine/run/run.hpp"

namespace keelson::engine {

// Carries out the plan, and leaves each object's inventory entry in the state. True if everything was applied
// and, unless the policy says not to wait, is ready. A retired object that is in the way goes early, if
// `judge_pruning` lets it.
bool apply(Run& run, const ApplyPlan& plan, ApplyState& state, Judge judge_pruning = {});

}  // namespace keelson::engine
