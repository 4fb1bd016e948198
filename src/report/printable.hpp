#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "base/json.hpp"

namespace keelson::report {

// Valid UTF-8 that cannot steer a terminal. Colour codes, common in logs, are dropped; other control
// characters are spelled out. Newlines and tabs stay.
std::string printable(std::string_view text);

// As printable(), with newlines and tabs as spaces.
std::string printable_line(std::string_view text);

// The value with every key and string made printable.
Json printable_json(const Json& value);

// The columns that a printable line takes.
std::size_t display_width(std::string_view line);

// Cuts a printable line to fit, ending it with "..." if anything was lost.
std::string fit(std::string_view line, std::size_t columns);

struct Margins {
  std::size_t start = 0;    // The column at which the first line begins.
  std::size_t indent = 0;   // Of the lines after it.
  std::size_t columns = 0;  // 0 for no limit.
};

// Breaks printable text at spaces. What stands in backticks stays whole, so that it can be copied.
std::string wrap(std::string_view text, Margins margins);

}  // namespace keelson::report
