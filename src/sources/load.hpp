#pragma once

#include "keelson/inputs.hpp"
#include "manifest/reader.hpp"
#include "os/runtime.hpp"

namespace keelson::sources {

// Reads every input, keeping their order, and reports every problem. Finding no objects is an error too.
Manifests load(os::Runtime& runtime, const Inputs& inputs);

}  // namespace keelson::sources
