#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "keelson/object_key.hpp"

namespace keelson {

struct ShapeProblem {
  std::string path;       // From the object's root, as in "spec.containers[0].image".
  Diagnostic diagnostic;  // With no location yet.
};

// Why a value is not an object that could be sent: no identity, another tool's file, a number in place of
// text. `file` helps to recognise other tools' files.
std::vector<ShapeProblem> shape_problems(const Json& body, std::string_view file);

// The dotted paths, in an object of this kind, of the maps whose values are all text.
std::vector<std::string> text_map_paths(const ObjectKey& key);

// "a number", "a list"
std::string_view type_in_words(const Json& value);

}  // namespace keelson
