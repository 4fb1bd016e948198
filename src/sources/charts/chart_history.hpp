#pragma once

#include <list>
#include <vector>

#include "sources/charts/chart_entry.hpp"
#include "sources/load.hpp"

namespace keelson::sources {

// Tells each chart what the app's record holds of it: its release, its revision, its last rendering, and for
// --reuse-values its values. `sources` are all of the run's, which the entries point into.
Result<> recall_charts(const Context& context, const std::vector<SourceInfo>& sources,
                       std::list<ChartEntry>& entries);

}  // namespace keelson::sources
