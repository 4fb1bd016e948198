#include "manifest/syntax_error.hpp"

#include <cstddef>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace keelson {
namespace {

bool opens_template(std::string_view text) {
  return text.starts_with("{{") || text.starts_with("{%") || text.starts_with("<%");
}

// Inside quotes, braces are data: alerting rules and dashboards are full of them.
bool has_bare_template(std::string_view line) {
  const std::string_view bare = line.substr(0, line.find_first_of("\"'#"));
  return contains(bare, "{{") || opens_template(trim(bare));
}

bool is_indented_by_tab(std::string_view line) {
  return contains(line.substr(0, line.find_first_not_of(" \t")), "\t");
}

}  // namespace

Diagnostic unrendered_template(Location where) {
  return {.code = "unrendered-template",
          .message = "this is a template that has not been rendered",
          .where = std::move(where),
          .help =
              "give a Helm chart to --chart, and render other templates first; "
              "if the braces are meant as text, quote the value"};
}

Diagnostic with_likely_cause(Diagnostic error, const Document& document, int context_line) {
  const std::vector<std::string_view> lines = split(document.text, '\n');
  const auto line = [&](int number) {
    const auto index = static_cast<std::size_t>(number - document.line);
    return index < lines.size() ? lines[index] : std::string_view{};
  };
  for (int number = document.line; number < document.line + std::ssize(lines); ++number) {
    const Location here{error.where.file, number};
    if (line(number).starts_with("<<<<<<< ")) {
      return {.code = "merge-conflict",
              .message = "this file has an unresolved merge conflict",
              .where = here,
              .help = "keep one side, and remove the conflict markers"};
    }
    const bool suspect = number == error.where.line || number == context_line;
    if (suspect ? has_bare_template(line(number)) : opens_template(line(number))) {
      return unrendered_template(here);
    }
  }
  if (looks_like_json(document.text) && error.code == "bad-yaml") {
    error.code = "bad-json";
    error.message.replace(error.message.find("YAML"), 4, "JSON");
  } else if (is_indented_by_tab(line(error.where.line))) {
    error.help = "this line is indented with a tab: YAML takes only spaces";
  } else if (trim(line(error.where.line)).starts_with("\xC2\xA0")) {
    error.help = "this line is indented with no-break spaces, as web pages have them: use plain spaces";
  } else if (contains(error.message, "mapping values are not allowed")) {
    error.help = "check the indentation, and quote any value that contains `: `";
  } else if (contains(error.message, "did not find expected key")) {
    error.help = "check that this line is indented like its neighbours, and that quotes are closed";
  }
  return error;
}

}  // namespace keelson
