#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/stack.hpp"

namespace keelson::sources {

// A stack as it is written, and as each of its environments makes it.
struct StackFile {
  std::string path;
  Stack base;
  std::vector<Stack> environments;

  // As read_stack chooses.
  Result<Stack, Diagnostics> in(const std::string& environment) const;
};

// `path` is the file or its folder.
Result<StackFile, Diagnostics> read_stack_file(const std::string& path);

// Paths in it are taken from the folder of `file`.
Result<StackFile, Diagnostics> parse_stack(std::string_view bytes, const std::string& file);

// Whether the file says that it is one.
bool is_stack(std::string_view bytes);

// The keys that a stack may have, and those of one of its environments.
std::vector<std::string> stack_keys();
std::vector<std::string> environment_keys();

}  // namespace keelson::sources
