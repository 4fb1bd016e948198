#pragma once

#include <string>

#include "sources/charts/capabilities.hpp"
#include "sources/charts/chart_contents.hpp"

namespace keelson::sources {

// All that a rendering depends on, but for lookups and whether it is an upgrade.
struct RenderingInput {
  const ChartContents& chart;
  std::string values;  // Equal for equal values.
  std::string release, ns;
  bool skip_crds = false;
  const Capabilities& capabilities;
  std::string kube_version;
  std::string values_digest;  // If it is known to stand for `values`.
};

// Of the cluster, only what the chart asks for counts. Empty if it may read a file that we have not.
std::string input_digest(const RenderingInput& input);

}  // namespace keelson::sources
