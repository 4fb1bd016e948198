#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// Reading metadata.managedFields: who owns which field of a live object.
namespace keelson {

// The steps to a field, as fieldsV1 spells them: {"f:spec", "f:ports", R"(k:{"port":80})"}.
using FieldPath = std::vector<std::string>;

// The step to the list item with this name.
std::string item_named(std::string_view name);

inline const JsonArray& managed_entries(const Json& live) { return items_at(live, "metadata.managedFields"); }

// The entry of a manager's server-side apply to the object itself; null if there is none.
const Json& applied_entry(const Json& live, std::string_view manager);

inline bool is_applied_by(const Json& live, std::string_view manager) {
  return !applied_entry(live, manager).is_null();
}

// The subtree of a fieldsV1 tree at the path; null if the tree does not reach it.
const Json& fields_at(const Json& fields, const FieldPath& path);

// Managers whose entries reach the path.
std::vector<std::string> owners_of(const Json& live, const FieldPath& path);

// Adds one fieldsV1 tree to another.
void merge_fields(Json& into, const Json& from);

// Removes a subtree, and the nodes that only led to it.
void erase_fields(Json& fields, const FieldPath& path);

}  // namespace keelson
