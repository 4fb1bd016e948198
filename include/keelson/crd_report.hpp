#pragma once

#include <string>
#include <vector>

#include "keelson/crd_changes.hpp"
#include "keelson/diagnostic.hpp"

namespace keelson {

// What a release does to CRDs.
struct CrdReport {
  struct Entry {
    std::string name;
    CrdChanges changes;  // Worst first.
  };

  std::vector<Entry> crds;  // By name, unchanged ones included.

  // Between two releases: some change is not harmless. Against a cluster: an apply would be refused.
  bool breaking = false;

  // Why it would be refused, warnings, and errors that kept the comparison from being made.
  Diagnostics diagnostics;
};

}  // namespace keelson
