#include "manifest/names.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace keelson {
namespace {

bool is_dns_word(std::string_view word) {
  return !word.empty() && !word.starts_with('-') && !word.ends_with('-') &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string_view::npos;
}

}  // namespace

bool is_dns_label(std::string_view name) { return name.size() <= 63 && is_dns_word(name); }

bool is_dns_subdomain(std::string_view name) {
  return !name.empty() && name.size() <= 253 && std::ranges::all_of(split(name, '.'), is_dns_word);
}

std::string guess_plural(std::string_view kind) {
  std::string word = lowercase(kind);
  if (word == "endpoints") return word;
  if (word.ends_with('s') || word.ends_with('x') || word.ends_with("ch") || word.ends_with("sh"))
    return word + "es";
  if (word.size() > 1 && word.ends_with('y') && !contains("aeiou", word.substr(word.size() - 2, 1))) {
    return word.substr(0, word.size() - 1) + "ies";
  }
  return word + "s";
}

}  // namespace keelson
