#pragma once

#include <string>

#include "manifest/reader.hpp"
#include "os/runtime.hpp"

namespace keelson::sources {

// Builds a kustomization with kustomize, or else with kubectl. `location` is its folder, its file or a URL.
Manifests read_kustomization(os::Runtime& runtime, const std::string& location);

}  // namespace keelson::sources
