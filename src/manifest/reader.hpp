#pragma once

#include <string_view>

#include "manifest/object.hpp"
#include "manifest/source_info.hpp"
#include "manifest/yaml/documents.hpp"

namespace keelson {

struct Manifests {
  Objects objects;
  Diagnostics diagnostics;  // Every error and warning, not just the first.
  Provenance provenance;    // Of a whole bundle.
  std::size_t bytes = 0;    // Of the text that was read, with what its aliases expand to.
};

enum class Keep { Values, Text };

// Reads a file's bytes as kubectl would. Each object has an apiVersion, a kind, and a name or generateName.
// Lists are flattened, and objects marked config.kubernetes.io/local-config are left out. With Keep::Text,
// each also points to its document.
Manifests read_manifests(std::string_view bytes, std::string_view file, Keep keep = Keep::Text);

}  // namespace keelson
