#pragma once

#include <string>

#include "keelson/diagnostic.hpp"
#include "keelson/events.hpp"

// Plain text for a log: whole lines, each ending in a newline. The wording may change between releases.
namespace keelson {

std::string describe(const Diagnostic& diagnostic);
std::string describe(const Diagnostics& diagnostics);

// Empty for an event that only counts progress.
std::string describe(const Event& event);

// Its failures, and whether it was interrupted. Empty if it succeeded.
std::string describe(const Outcome& outcome);

}  // namespace keelson
