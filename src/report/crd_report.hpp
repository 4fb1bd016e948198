#pragma once

#include <string>

#include "base/json.hpp"
#include "keelson/crd_report.hpp"
#include "report/console.hpp"
#include "report/options.hpp"

namespace keelson::report {

// The changes and a summary, without the diagnostics. Harmless changes are only counted, unless verbose.
std::string render(const CrdReport& report, Style style = {}, Verbosity verbosity = Verbosity::Normal);

JsonObject json_of(const CrdReport& report);

}  // namespace keelson::report
