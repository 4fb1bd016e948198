#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "keelson/diagnostic.hpp"

namespace keelson {

struct SplitFile {
  std::string name;  // "01.yaml", or "install.sh".
  std::string text;
  std::size_t objects = 0;  // A script has none.
  bool holds_secrets = false;
};

// A bundle, cut up so that plain kubectl installs and uninstalls it at the first try.
struct Split {
  std::vector<SplitFile> files;      // The numbered ones in order, then install.sh and uninstall.sh.
  std::vector<std::string> install;  // Lines for a POSIX shell: what install.sh runs.
  std::vector<std::string> uninstall;
  Diagnostics warnings;
};

}  // namespace keelson
