#pragma once

#include <vector>

#include "base/json.hpp"
#include "keelson/plan.hpp"

namespace keelson::ops {

// The innermost fields that differ. The items of a list are paired by their names, if all have one. Pure.
std::vector<FieldChange> field_changes(const Json& before, const Json& after);

}  // namespace keelson::ops
