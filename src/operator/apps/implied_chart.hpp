#pragma once

#include <functional>

#include "keelson/bundle.hpp"
#include "operator/config/layout.hpp"

namespace keelson::modules {

using LoadChart = std::function<Result<Bundle, Diagnostics>(const os::Path& folder)>;

// For a module with templates/ and no Chart.yaml. Its folder may be read-only, so `load` is given a copy that
// has one. The result speaks of the module's own folder.
Result<Bundle, Diagnostics> load_implied_chart(const Module& module, const LoadChart& load);

}  // namespace keelson::modules
