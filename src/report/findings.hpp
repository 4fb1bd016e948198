#pragma once

#include <string>

#include "base/json.hpp"
#include "keelson/check.hpp"
#include "keelson/split.hpp"
#include "report/console.hpp"
#include "report/options.hpp"

// The results of the commands that need no cluster.
namespace keelson::report {

// Every finding, and a line that sums them up. Quiet leaves only the errors; verbose adds what the bundle
// needs.
std::string render(const CheckReport& report, Style style, Verbosity verbosity);

JsonObject json_of(const CheckReport& report);
JsonObject json_of(const Split& split);

// SARIF 2.1.0, which code hosts show beside the lines of a change.
JsonObject sarif_of(const CheckReport& report);

}  // namespace keelson::report
