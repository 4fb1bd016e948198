#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/stack.hpp"

namespace keelson::sources {

// Paths in it are taken from the folder of `file`.
Result<Stack, Diagnostics> parse_stack(std::string_view bytes, const std::string& file);

// Whether the file says that it is one.
bool is_stack(std::string_view bytes);

// The keys that a stack may have, and those of a source by the key that gives its sort, such as "chart".
std::vector<std::string> stack_keys();
std::vector<std::string> source_keys(std::string_view sort);

}  // namespace keelson::sources
