#pragma once

#include <string>
#include <vector>

namespace keelson {

// Where a bundle's objects come from. Each entry is one source: hooks and waves order only their own.
struct Inputs {
  std::vector<std::string> paths;  // Files, folders, http and https URLs, and "-" for standard input.
  bool recursive = false;          // Also read the folders within folders.
  std::string selector;            // Keep only objects with matching labels, as in "tier=web,env!=test".
  bool keep_text = false;  // Costs memory. With it, split() keeps comments and check() points at fields.

  bool empty() const { return paths.empty(); }
};

}  // namespace keelson
