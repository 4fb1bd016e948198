#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace keelson {

using fmt::format;

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

template <class Range, class Value>
bool includes(const Range& range, const Value& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

std::string lowercase(std::string_view text);
std::string_view trim(std::string_view text);

// The pieces point into `text`. Empty text has no pieces.
std::vector<std::string_view> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& pieces, std::string_view separator);

// What stands between `open` and the next `close`.
std::optional<std::string_view> between(std::string_view text, std::string_view open, std::string_view close);

// The whole text as a decimal integer.
std::optional<long long> parse_integer(std::string_view text);

// "1 object", "2 objects"
std::string count_of(std::size_t count, std::string_view noun);

// "a, b, c and 4 more"
std::string some_of(const std::vector<std::string>& names, std::size_t most = 3);

// The candidate that `word` is most likely a misspelling of.
std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace keelson
