#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "keelson/inputs.hpp"
#include "os/files.hpp"
#include "os/runtime.hpp"
#include "sources/charts/chart_contents.hpp"
#include "sources/charts/value_mask.hpp"

namespace keelson::sources {

// A chart's values, read once, since a chart may be rendered twice and a pipe cannot be read again.
struct ChartValues {
  std::vector<std::string> arguments;                       // For helm.
  std::vector<std::pair<std::string, std::string>> copies;  // Each one's path, and its original's name.

  JsonArray files;  // What each file holds, in order.

  // What only helm can evaluate, each as [flag, key, text]: the --set flags, and files that we cannot parse.
  JsonArray settings;

  std::vector<std::string> decrypted;  // What was ciphertext in the files.

  Json merged_files() const;

  // Equal for equal values, however their files are laid out. It takes no helm to compute.
  std::string canonical_text() const;
};

// The bytes of a values file, by its path or URL.
using FetchValues = std::function<Result<std::string>(const std::string& location)>;

// Copies go into `folder`, which must be private. SOPS files are decrypted, and other ciphertext is refused.
Result<ChartValues> gather_values(os::Runtime& runtime, const ChartOptions& options, const os::Path& folder,
                                  const FetchValues& fetch_file);

// As Helm merges values files: maps key by key, and anything else, null too, replaces.
void merge_values(Json& values, const Json& later);

// Refuses ciphertext in a values.yaml of the chart that `given`, the user's values, do not replace.
Result<> check_default_values(const ChartContents& chart, const Json& given);

// For what helm says when it renders the chart with these values.
ValueMask mask_for(const ChartContents& chart, const ChartValues& values);

}  // namespace keelson::sources
