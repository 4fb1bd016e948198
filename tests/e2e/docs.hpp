#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/files.hpp"

// The README and docs/, as their tests read them. docs/contributing.md says how to write a block.
namespace keelson::e2e::docs {

struct Step {
  int line = 0;
  std::string command;
  int code = 0;                     // From a comment that says "exits 1".
  std::vector<std::string> output;  // Empty if none is shown.
};

struct Block {
  int line = 0;
  std::string language, text;
  bool is_excused = false;  // By `<!-- not run: REASON -->` above it.

  bool is_shell() const { return language == "sh" || language == "console"; }
  std::vector<Step> steps() const;
};

struct Page {
  std::vector<Block> blocks;
  std::vector<std::string> anchors, links, code_spans;
};

// From the root of the repository.
std::vector<std::string> page_names();
Page read_page(const os::Path& name);

// What is wrong, if the output is not as shown. Order, spacing, times and durations are not compared. Within
// a line, "..." stands for any text; as a line, for any lines.
std::optional<std::string> mismatch(const std::vector<std::string>& shown, const std::string& output);

}  // namespace keelson::e2e::docs
