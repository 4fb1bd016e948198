#pragma once

#include <cstddef>
#include <string>

#include "keelson/plan.hpp"

namespace keelson::report {

// GitHub takes 65,536 characters, which leaves a CI job room to add some.
inline constexpr std::size_t kLongestComment = 60'000;

// A pull request's comment: a summary, what would be lost, and a folded diff for each component. What does
// not fit is left out, and counted.
std::string markdown_of(const Diff& diff);

}  // namespace keelson::report
