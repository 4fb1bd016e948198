#pragma once

#include <string>
#include <vector>

#include "engine/plan/apply_state.hpp"
#include "keelson/apps.hpp"
#include "ownership/added_fields.hpp"

// How a live object departs from what an app applied. All pure, and metadata is all that is read.
namespace keelson::app {

Drift drift_of(const Object& manifest, const engine::ObjectPlan& planned, const engine::ObjectState& current,
               const engine::ApplyPolicy& policy);

// The manifest's fields that are no longer `manager`'s, each with who has it now: "spec.replicas (by helm)".
// Paths are spelled as --ignore-field takes them.
std::vector<std::string> lost_fields(const Json& manifest, const Json& live, std::string_view manager,
                                     const std::vector<ownership::ExternalField>& external);

// What people have added to an object that the app has applied.
std::vector<ownership::AddedField> added_to(const Object& manifest, const engine::ObjectPlan& planned,
                                            const engine::ObjectState& current,
                                            const engine::ApplyPolicy& policy);

}  // namespace keelson::app
