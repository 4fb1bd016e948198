#pragma once

#include <string>
#include <string_view>
#include <vector>

// Reading a template without running it. The answers are good enough to point at, not to decide by.
namespace keelson::sources {

// The lines that say `key: value` and nothing else, with or without quotes.
enum class Indent { None, Any };
std::vector<int> lines_setting(std::string_view text, std::string_view key, std::string_view value,
                               Indent indent);

// A value on which it depends whether a line is emitted.
struct Guard {
  enum class Needs { True, False, Unknown };

  std::string value;  // "monitoring.enabled"
  Needs needs = Needs::Unknown;
  bool operator==(const Guard&) const = default;
};

// The values in the `if`, `with` and `range` actions around the line, outermost first.
std::vector<Guard> guards_at(std::string_view text, int line);

}  // namespace keelson::sources
