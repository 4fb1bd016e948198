#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/inputs.hpp"
#include "sources/stack/stack_fields.hpp"

namespace keelson::sources {

// One entry of a stack's `sources`.
struct StackSource {
  std::string_view sort;  // The key that says what it is, such as "chart".
  Source source;          // Its location is still as written.
  bool is_enabled = true;
  std::string path, needs_path;  // Of the entry, and of the `needs` that are in effect.
};

// None if it is of no sort.
std::optional<StackSource> read_stack_source(StackFields& fields, const StackField& entry);

// Lays what an environment says of the component over it.
void override_stack_source(StackFields& fields, const StackField& overrides, StackSource& component);

// With its location as seen from the working directory.
Source located(const StackFields& fields, const StackSource& entry);

// The keys that a source of this sort may have, those that any may have, and those of a patch and its target.
std::vector<std::string> source_keys(std::string_view sort);
std::vector<std::string> keys_of_any_source();
std::vector<std::string> patch_keys();
std::vector<std::string> patch_target_keys();

}  // namespace keelson::sources
