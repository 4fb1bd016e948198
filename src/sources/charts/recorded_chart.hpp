#pragma once

#include <optional>
#include <string>

#include "manifest/source_info.hpp"
#include "sources/charts/lookups.hpp"

namespace keelson::sources {

// What a revision holds of one chart.
struct RecordedChart {
  SourceInfo info;
  Objects objects;
};

RecordedChart recorded_chart(const Input& revision, SourceId source);

// What a rendering depended on beyond its input's digest: SourceDetails::rendering.
struct RenderingBasis {
  std::string given_values, all_values;  // Digests, without and with those that --reuse-values adds.
  Json lookups;
  std::size_t objects = 0;
};

Json json_of(const RenderingBasis& basis);

// None unless the record has all that the rendering made. A run may have left some out, or filed them under
// another source that has them too.
std::optional<RenderingBasis> basis_of(const RecordedChart& chart);

// Those that a record would hold.
std::size_t count_distinct(const Objects& objects);

}  // namespace keelson::sources
