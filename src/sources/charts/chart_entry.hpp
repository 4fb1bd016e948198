#pragma once

#include <optional>
#include <vector>

#include "manifest/reader.hpp"
#include "sources/charts/helm.hpp"
#include "sources/charts/recorded_chart.hpp"
#include "sources/patches.hpp"

namespace keelson::sources {

// One chart of a run, on its way from its files to its objects.
struct ChartEntry {
  HelmChart chart;
  Release release;
  Manifests* part;  // Gets its objects, or why there are none.
  SourceInfo* info;
  ChartOptions options;
  std::vector<Patch> patches;

  // What its source and its templates say.
  bool may_inherit_release = false;  // It is a component that names no release.
  bool asks_for_apis = false;
  bool asks_if_upgrade = false;
  bool needs_discovery = true;
  Objects own_crds;  // Among the capabilities before a rendering has shown which of them are on.

  // What the app's record says.
  std::optional<RecordedChart> recorded;  // In the latest revision.
  int revision = 1;
  bool may_reuse = false;

  // How far rendering has come.
  RenderingBasis basis;
  std::optional<Capabilities> rendered_with;
  Answers answers;
  bool is_prepared = false;
  bool is_reused = false;
};

}  // namespace keelson::sources
