#pragma once

#include "engine/plan/apply_state.hpp"
#include "engine/run/run.hpp"

namespace keelson::engine {

// Has the server try each change to an object that exists, and the new objects that come with those. Returns
// the refusals that nothing in the run could cure: an invalid value, or an immutable field of an object that
// may not be replaced.
Diagnostics try_changes(Run& run, const ApplyPlan& plan, const ApplyState& state);

}  // namespace keelson::engine
