#include "ownership/unknown_names.hpp"

#include "base/text.hpp"

namespace keelson::ownership {

std::string advice_on_name(std::string_view name, const std::vector<std::string>& names,
                           std::string_view noun) {
  if (names.empty()) return format("there are no {}s; a stack can name them", noun);
  const auto meant = closest(name, names);
  return meant ? format("write `{}`", *meant) : format("the {}s are {}", noun, join(names, ", "));
}

Diagnostic no_such_component(std::string_view name, const std::vector<std::string>& names) {
  return {.code = "no-such-component",
          .message = format("there is no component `{}`", name),
          .help = advice_on_name(name, names, "component")};
}

}  // namespace keelson::ownership
