#pragma once

#include <vector>

#include "base/json.hpp"
#include "schema/instance_path.hpp"

// What the server does to an instance before it validates it.
namespace keelson::schema {

// Removes the fields that the schema does not know, and returns where they were.
std::vector<InstancePath> prune_unknown(Json& instance, const Json& root);

// Fills in defaults, and removes the nulls that are neither allowed nor defaulted.
void fill_defaults(Json& value, const Json& node);

}  // namespace keelson::schema
