#pragma once

#include <string>
#include <vector>

#include "keelson/inputs.hpp"
#include "manifest/reader.hpp"
#include "sources/sops/sops.hpp"

namespace keelson::sources {

// One change, with the objects that it is for spelt out.
struct Patch {
  Json body;    // A map for a strategic merge, or a list of JSON 6902 operations.
  Json target;  // As in a kustomization.
  Location where;
};

// Reads their files. A patch of several documents gives several.
Result<std::vector<Patch>, Diagnostics> read_patches(os::Runtime& runtime, Sops& sops,
                                                     const std::vector<SourcePatch>& given);

// Has kustomize apply them in order to the objects of one source. To a target, an object that names no
// namespace is in `ns`. Problems go to `part`.
void apply_patches(os::Runtime& runtime, const std::vector<Patch>& patches, const std::string& ns,
                   Manifests& part);

// `input_digest` with the patches counted in. An empty one, which stands for what is not known, stays so.
std::string with_patches(const std::string& input_digest, const std::vector<Patch>& patches);

}  // namespace keelson::sources
