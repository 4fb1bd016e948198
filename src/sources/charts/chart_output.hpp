#pragma once

#include "manifest/reader.hpp"
#include "sources/charts/chart_contents.hpp"

namespace keelson::sources {

// Reads what helm wrote, by the path of each template. Objects point at their templates, and carry what the
// chart offers in case their kind is missing.
Manifests read_chart_output(const ChartContents& chart, const FileTree& rendered);

// The CRDs in all crds/ folders, whether their subcharts are on or off.
Objects shipped_crds(const ChartContents& chart);

}  // namespace keelson::sources
