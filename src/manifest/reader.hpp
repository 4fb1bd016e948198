#pragma once

#include <string_view>

#include "manifest/documents.hpp"
#include "manifest/object.hpp"

namespace keelson {

struct Manifests {
  Objects objects;
  Diagnostics diagnostics;  // Every error and warning, not just the first.
};

// Reads a file's bytes as kubectl would. Each object has an apiVersion, a kind, and a name or generateName.
// Lists are flattened, and objects marked config.kubernetes.io/local-config are left out. To have the text of
// the objects too, see Documents: an object belongs to the last document that starts at or before its line.
Manifests read_manifests(std::string_view bytes, std::string_view file);

}  // namespace keelson
