#pragma once

#include <string>
#include <vector>

#include "keelson/timing.hpp"

namespace keelson::report {

// The Trace Event Format, which Perfetto and chrome://tracing open. Each kind of span has a group of rows.
std::string chrome_trace(std::vector<Span> spans);

}  // namespace keelson::report
