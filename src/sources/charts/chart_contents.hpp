#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "os/files.hpp"
#include "sources/archive.hpp"

namespace keelson::sources {

// A chart or one of its subcharts. A subchart that is used under two aliases is two parts.
struct ChartPart {
  std::string name;           // Its alias, if it has one.
  std::string path;           // As helm spells it: "loki/charts/agent".
  std::string shown_path;     // Where the user finds it.
  std::string values_prefix;  // "agent."; empty for the chart itself.
  std::string switch_value;   // The value that enables it, from the top; empty if it is always on.
  FileTree files;
};

// What a chart is made of. helm does the rendering; this is for explaining the result.
struct ChartContents {
  std::vector<ChartPart> parts;   // The chart itself first, and each part before its subcharts.
  bool has_unread_files = false;  // In hidden folders, or too large.

  // The part that a path in helm's spelling lies in; null if it is in none.
  const ChartPart* part_of(std::string_view path) const;
  bool mentions(std::string_view text) const;

  // A field of its Chart.yaml, such as "version".
  std::string metadata(std::string_view field) const;
};

// From a folder or an archive. `shown` is its name in messages.
Result<ChartContents> read_chart(const os::Path& path, const std::string& shown);

// The files of a chart that read_chart() has taken, with its subcharts as they lie in it.
FileTree files_of_chart(const os::Path& path);

// Without a `shown_path`, files are shown in helm's spelling.
Result<ChartContents> chart_contents(FileTree files, const std::string& shown, std::string shown_path = {});

// Whether this file of a part is one that helm takes as it is.
bool is_crd_file(std::string_view name);

}  // namespace keelson::sources
