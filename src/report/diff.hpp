#pragma once

#include <string>
#include <string_view>

#include "keelson/plan.hpp"
#include "report/console.hpp"

namespace keelson::report {

// The hunks of `diff -u`, made printable.
std::string unified_hunks(std::string_view before, std::string_view after, Style style = {});

// With a line on what would befall the object, and the two headers.
std::string render(const Difference& difference, Style style = {});

}  // namespace keelson::report
