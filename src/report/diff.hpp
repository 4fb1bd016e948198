#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"
#include "keelson/plan.hpp"
#include "report/console.hpp"

namespace keelson::report {

// The hunks of `diff -u`, made printable.
std::string unified_hunks(std::string_view before, std::string_view after, Style style = {});

// "# Deployment shop/web would be configured", made printable.
std::string headline_of(const Change& change);

// With a line on what would befall the object, and the two headers.
std::string render(const Difference& difference, Style style = {});

// The shape that docs/formats.md promises. `diagnostics` are the warnings and notes.
JsonObject json_of(const Diff& diff, const Diagnostics& diagnostics);

}  // namespace keelson::report
