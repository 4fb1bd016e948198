#include "manifest/yaml_events.hpp"

#include <cstddef>

#include "base/text.hpp"

namespace keelson {
namespace {

// A mark counts characters, not bytes.
std::size_t offset_of(const yaml_mark_t& mark, std::string_view text) {
  std::size_t offset = 0;
  for (std::size_t line = 0; line < mark.line; ++line) offset = text.find('\n', offset) + 1;
  for (std::size_t column = 0; column < mark.column && offset < text.size(); ++column) {
    ++offset;
    while (offset < text.size() && (text[offset] & 0xC0) == 0x80) ++offset;
  }
  return offset;
}

}  // namespace

std::optional<std::string> YamlEvents::respelt() const {
  if (parser_.error != YAML_SCANNER_ERROR) return std::nullopt;
  const std::string_view text = document_.text;
  const std::size_t place = offset_of(parser_.problem_mark, text);
  if (contains(parser_.problem, "unknown escape") && text.substr(place).starts_with("\\'")) {
    return std::string{text}.erase(place, 1);
  }
  // A word that ends with a colon, in a list such as [chown, 1000:, /data].
  const std::size_t start = offset_of(parser_.context_mark, text);
  const std::string_view word = text.substr(start, place + 1 - start);
  const bool ends_here = text.substr(place).starts_with(":,") || text.substr(place).starts_with(":]");
  if (contains(parser_.problem, "unexpected ':'") && ends_here && word.find_first_of("'\n") == word.npos) {
    return std::string{text}.insert(place + 1, "'").insert(start, "'");
  }
  return std::nullopt;
}

}  // namespace keelson
