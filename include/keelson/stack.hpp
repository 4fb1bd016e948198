#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/diagnostic.hpp"
#include "keelson/inputs.hpp"

namespace keelson {

// The file that commands read when they are given no input.
inline constexpr std::string_view kStackFile = "keelson.yaml";

// Several sources under one app name. docs/inputs.md describes the file.
struct Stack {
  std::string name;
  std::string ns;  // Empty if the file leaves it to the run.
  std::vector<Source> sources;
};

// `path` is the file or its folder. The sources' paths come out relative to the working directory.
Result<Stack, Diagnostics> read_stack(const std::string& path);

}  // namespace keelson
