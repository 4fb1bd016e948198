#pragma once

#include <string>
#include <vector>

#include "report/console.hpp"
#include "report/progress.hpp"

namespace keelson::report {

// The lines of live progress. They fit the screen, so none wraps or scrolls.
std::vector<std::string> draw_frame(const Progress& progress, Instant started, Instant now, ScreenSize screen,
                                    Style style);

}  // namespace keelson::report
