#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "manifest/object.hpp"
#include "manifest/reader.hpp"

namespace keelson::schema {

struct Removal {
  std::string_view release;  // The first Kubernetes without this version of the kind, such as "1.22".
  std::string replacement;   // An apiVersion; empty if the kind is gone altogether.
};

// Set if Kubernetes has stopped serving the object's API version.
std::optional<Removal> removal_of(const Object& object);

// Rewrites an object of a removed API version so that it behaves as it did: the old version's defaults are
// written out. Returns the warning to show, with a note for anything that could not be kept. An object with
// no faithful conversion is left alone, and the result is an error. Requires removal_of(object).
Diagnostic convert(Object& object);

// Converts every object of a removed API version, whatever any server still serves.
Manifests convert_all(Objects objects);

}  // namespace keelson::schema
