#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "keelson/plan.hpp"

namespace keelson::report {

// The fields that change in objects that stay, as a table. A field that changes in many is listed once.
// Empty if there are none.
std::string render_changed_fields(const std::vector<Difference>& differences, std::size_t most_rows);

}  // namespace keelson::report
