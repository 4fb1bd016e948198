#pragma once

#include <cstddef>
#include <string>
#include <string_view>

// Markdown in which others' text stays text.
namespace keelson::report {

// For prose, a table's cell or an HTML element.
std::string markdown_text(std::string_view text);

// Within a line, but not in a table. Unlike prose, it cannot mention a user or turn into a link.
std::string code_span(std::string_view text);

// `lines` must be printable, and end in a newline. The fence is longer than any run of backticks in them.
std::string code_block(std::string_view language, std::string_view lines);

}  // namespace keelson::report
