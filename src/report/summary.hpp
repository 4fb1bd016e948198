#pragma once

#include <string>
#include <string_view>

#include "report/console.hpp"
#include "report/options.hpp"
#include "report/progress.hpp"

namespace keelson::report {

// "2 created, 5 unchanged"
std::string action_counts(const Outcome& outcome);

// The last words of a run: each failure, what was kept or left unfinished, and one line of counts.
std::string render_summary(const Outcome& outcome, std::string_view operation, const Progress& progress,
                           const Options& options, Style style);

}  // namespace keelson::report
