#pragma once

#include <string>
#include <string_view>

namespace keelson::cluster {

// One term of a field selector, with its value escaped. `test` is "=" or "!=".
inline std::string field_term(std::string_view field, std::string_view test, std::string_view value) {
  std::string term{field};
  term += test;
  for (const char letter : value) {
    if (letter == '\\' || letter == ',' || letter == '=') term += '\\';
    term += letter;
  }
  return term;
}

inline std::string name_selector(std::string_view name) { return field_term("metadata.name", "=", name); }

}  // namespace keelson::cluster
