#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "schema/instance_path.hpp"

// Reading one node of a structural schema. Null stands for a node that says nothing.
namespace keelson::schema::keywords {

inline bool preserves_unknown(const Json& node) {
  return bool_at(node, "x-kubernetes-preserve-unknown-fields") == true;
}
inline bool is_embedded(const Json& node) { return bool_at(node, "x-kubernetes-embedded-resource") == true; }
inline bool is_nullable(const Json& node) { return bool_at(node, "nullable") == true; }

// The fields of a resource that no schema prunes.
inline bool is_identity_field(std::string_view name) {
  return name == "apiVersion" || name == "kind" || name == "metadata";
}

// Its `type`, "int-or-string", or empty for any.
std::string_view type_of(const Json& node);

std::optional<double> number_at(const Json& node, std::string_view keyword);

// The node for a member of an object, declared by name or as a map's value; null if there is none.
const Json* node_of_member(const Json& node, std::string_view name);
PathStep step_to_member(const Json& node, std::string_view name);

// The node for a place in an instance; null if the schema does not describe it.
const Json& node_at(const Json& root, const InstancePath& path);

// Equal for equal values, however their numbers are written and their members ordered.
std::string fingerprint(const Json& value);

}  // namespace keelson::schema::keywords
