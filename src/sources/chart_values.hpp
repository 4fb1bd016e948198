#pragma once

#include <string>
#include <utility>
#include <vector>

#include "keelson/inputs.hpp"
#include "os/files.hpp"

namespace keelson::sources {

// A chart's values, read once, since a chart may be rendered twice and a pipe cannot be read again.
struct ChartValues {
  std::vector<std::string> arguments;  // For helm.

  // Text to replace in what helm says: our copies' paths by the originals', and likely secrets by stars.
  std::vector<std::pair<std::string, std::string>> replacements;
};

// Copies go into `folder`, which must be private.
Result<ChartValues> gather_values(os::Runtime& runtime, const ChartOptions& options, const os::Path& folder);

}  // namespace keelson::sources
