#include "report/markdown.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

std::string backticks_around(std::string_view text, std::size_t fewest) {
  std::size_t longest = 0, run = 0;
  for (const char c : text) {
    run = c == '`' ? run + 1 : 0;
    longest = std::max(longest, run);
  }
  std::string backticks(std::max(longest + 1, fewest), '`');
  return backticks;
}

}  // namespace

std::string markdown_text(std::string_view text) {
  constexpr std::string_view kMarkup = "\\`*_[]<>&|~#!@$\"";
  std::string escaped;
  for (const char c : printable_line(text))
    escaped +=
        kMarkup.find(c) == std::string_view::npos ? std::string{c} : format("&#{};", static_cast<int>(c));
  return escaped;
}

std::string code_span(std::string_view text) {
  const std::string line = printable_line(text), backticks = backticks_around(line, 1);
  return format("{0}{1}{2}{1}{0}", backticks, backticks.size() > 1 || line.empty() ? " " : "", line);
}

std::string code_block(std::string_view language, std::string_view lines) {
  return format("{0}{1}\n{2}{0}\n", backticks_around(lines, 3), language, lines);
}

}  // namespace keelson::report
