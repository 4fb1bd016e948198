#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manifest/source_info.hpp"
#include "sources/charts/chart_contents.hpp"

// What loading must know of an app's earlier runs.
namespace keelson::sources {

struct History {
  std::vector<std::vector<SourceInfo>>
      recent;  // The latest revision's sources, then the last deployed one's.
  std::map<std::string, std::string> namespaces;  // The app's Namespaces, each with its component.

  // The files of the objects that were recorded in format 1, which has no sources. It takes a request, and is
  // null if the app has no record.
  std::function<Result<std::set<std::string>>()> files_without_source;

  // What those of `recent` were applied from. Each takes a request.
  std::vector<std::function<Result<Input>()>> inputs;
  int revision = 0;  // The app's latest.
};

// For each chart among `sources`, the release under which `recorded` has it, if it does. A component goes on
// from its namesake, or else from the same chart in the same namespace that had no name.
std::vector<std::optional<std::string>> recorded_releases(const std::vector<SourceInfo>& sources,
                                                          const std::vector<SourceInfo>& recorded);

// Whether any of these files of objects is the chart's, perhaps as seen from another working directory.
bool has_file_among(const ChartContents& chart, const std::set<std::string>& files);

}  // namespace keelson::sources
