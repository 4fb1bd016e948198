#pragma once

#include <optional>
#include <string>
#include <vector>

#include "keelson/inputs.hpp"
#include "os/files.hpp"

namespace keelson::sources {

// What one run reads.
struct Selection {
  std::vector<Source> sources;
  std::vector<Source> left_out;  // By Inputs::only.
  std::string environment, lock_file;
  std::optional<os::TemporaryFolder> folder;  // Some of the sources' values files may be in it.
};

// Lists the sources of all inputs, and hands each component the values that are addressed to it, as in
// "web:replicas=3". Of the inputs, only the stack is read.
Result<Selection, Diagnostics> select_sources(Inputs inputs);

}  // namespace keelson::sources
