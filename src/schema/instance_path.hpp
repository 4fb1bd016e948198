#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/json.hpp"

namespace keelson::schema {

struct PathStep {
  enum class Into { Field, MapValue, Item };
  Into into = Into::Field;
  std::string name;       // Of a field or a map's key.
  std::size_t index = 0;  // Of an item.
  bool operator==(const PathStep&) const = default;
};

// A place in an instance.
using InstancePath = std::vector<PathStep>;

// "spec.rules[2].weights.blue"; "." for the instance itself.
std::string path_text(const InstancePath& path);

// The place in the schema, which all items and all values of a map share: "spec.rules[].weights.*".
std::string path_pattern(const InstancePath& path);

// Null if there is nothing there.
const Json* follow(const Json& value, const PathStep& step);
const Json* follow(const Json& value, const InstancePath& path);

}  // namespace keelson::schema
