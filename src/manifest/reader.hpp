#pragma once

#include <string_view>

#include "manifest/object.hpp"

namespace keelson {

struct Manifests {
  Objects objects;
  Diagnostics diagnostics;  // Every error and warning, not just the first.
};

// Reads a file's bytes as kubectl would. Each object has an apiVersion, a kind, and a name or generateName.
Manifests read_manifests(std::string_view bytes, std::string_view file);

}  // namespace keelson
