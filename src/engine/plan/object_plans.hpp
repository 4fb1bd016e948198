#pragma once

#include "engine/plan/apply_state.hpp"
#include "engine/plan/autoscalers.hpp"

// What is to be done with each object. Pure.
namespace keelson::engine {

// Decides whether each object is written, and whose its fields are, from what the state has seen of it.
void plan_objects(ApplyPlan& plan, ApplyState& state, const Inventory& inventory,
                  const LiveNamespaces& namespaces, const Autoscaled& autoscaled);

// Sets `schema_may_change`. It must be settled by now which objects are written.
void foresee_schema_changes(ApplyPlan& plan);

}  // namespace keelson::engine
