#pragma once

#include <cstddef>

#include "app/removal/removal_plan.hpp"
#include "ops/apply/preparation.hpp"

// Guards against applying the wrong folder. All pure.
namespace keelson::ops {

// No more objects than this can be pruned, as the gate only ever spares some.
std::size_t most_pruned(const Preparation& prepared);

// An error if the removal may take more than `limit` of the app's objects.
Diagnostics check_max_prune(const app::RemovalPlan& removal, int limit);

// A warning if over half of the app has just left the bundle.
Diagnostics warn_of_mass_pruning(const Preparation& prepared);

}  // namespace keelson::ops
