#pragma once

#include <string>
#include <vector>

#include "keelson/inputs.hpp"
#include "os/process.hpp"
#include "sources/charts/chart_contents.hpp"
#include "sources/charts/chart_values.hpp"
#include "sources/charts/cluster_view.hpp"
#include "sources/lock/downloads.hpp"

namespace keelson::sources {

// What one rendering is for.
struct Release {
  std::string name, ns;
  bool is_upgrade = false;
};

// A chart and its values, fetched and ready to be rendered any number of times by the helm on the PATH.
class HelmChart {
 public:
  static Result<HelmChart> open(os::Runtime& runtime, Helm& helm, const Downloads& downloads,
                                const Source& source);

  const ChartContents& contents() const { return contents_; }
  const ChartValues& values() const { return values_; }

  // The user's values as Helm merges them, without the chart's own. Null if there are none.
  Result<Json> given_values() const;

  // Before the first rendering: what .Release.Revision is to be.
  Result<> prepare(int revision);

  // Puts these beneath the values that the user gave.
  Result<> start_from(const Json& values, const std::vector<std::string>& decrypted);

  // What each template made, by helm's path for it. The view is all that helm sees of any cluster.
  Result<FileTree> render(const Release& release, const ClusterView& view) const;

 private:
  HelmChart(os::Runtime& runtime, Helm& helm, const Source& source, os::TemporaryFolder folder);

  Result<os::Path> locate(const Downloads& downloads) const;
  Result<FileTree> render_by(int helm_major, const Release& release, ClusterView view) const;
  Result<Json> evaluate_values() const;
  std::vector<std::string> template_arguments(const Release& release, const os::Path& output,
                                              int helm_major) const;
  Diagnostic explain(const os::Exit& exit, const std::string& server,
                     const std::vector<std::string>& secrets_read) const;

  os::Runtime* runtime_;
  Helm* helm_;
  Source source_;
  std::string shown_;
  os::TemporaryFolder folder_;
  os::Path path_;
  ChartContents contents_;
  ChartValues values_;
};

}  // namespace keelson::sources
