#pragma once

#include <string>
#include <string_view>

#include "keelson/events.hpp"
#include "report/options.hpp"

namespace keelson::report {

// kubectl's line for it, with a newline; empty if the format has none.
std::string result_line(const event::Acted& acted, const Options& options);

std::string_view past_tense(Action action);

}  // namespace keelson::report
