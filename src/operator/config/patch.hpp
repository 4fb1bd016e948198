#pragma once

#include <optional>
#include <string>
#include <vector>

#include "operator/config/layout.hpp"

// The JSON Patches with which hooks change values. All pure.
namespace keelson::modules {

struct PatchOperation {
  std::vector<std::string> path;  // It starts with a section's key, or is a flag.
  std::optional<Json> value;      // None for a removal.
  std::string hook;
};

using Patch = std::vector<PatchOperation>;

// Reads any number of operations and arrays of them. They must lie within `section`; those of the global
// section may also set flags.
Result<Patch> parse_patch(std::string_view text, const std::string& section, const std::string& hook);

// Appends `more`, and drops what that overwrites: a hook that runs twice leaves what it left the first time.
void extend_patch(Patch& patch, const Patch& more);

// The layers beneath a patch may have changed since it was made, so missing parents are made, and removing
// what is absent does nothing.
void apply_patch(Json& values, const std::string& section, const Patch& patch);
void apply_patch(Flags& flags, const Patch& patch);

}  // namespace keelson::modules
