#pragma once

#include <string_view>

#include "check/subject.hpp"
#include "keelson/split.hpp"

namespace keelson::check {

// In every file's first lines, so that a later run knows what it may replace.
inline constexpr std::string_view kSplitMark = "# Written by keelson split";

// `folder` is where the lines of the result look for the files; the scripts look beside themselves.
Result<Split, Diagnostics> cut_for_kubectl(Objects objects, const Assumptions& assumptions,
                                           std::string_view folder);

}  // namespace keelson::check
