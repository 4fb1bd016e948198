#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/inputs.hpp"

// The names of sources, and what refers to them.
namespace keelson::sources {

std::vector<std::string> component_names(const std::vector<Source>& sources);

// For a name that is not among `names`: the one that may be meant, or else all of them. `noun` is "component"
// or "environment".
std::string advice_on_name(std::string_view name, const std::vector<std::string>& names,
                           std::string_view noun);

Diagnostic no_such_component(std::string_view name, const std::vector<std::string>& names);

struct ComponentMistake {
  std::size_t source = 0;
  std::optional<std::size_t> need;  // None if the mistake is in its name.
  std::string message, help;
};

// Names that two sources have, needs that no source answers to, and cycles of needs.
std::vector<ComponentMistake> check_components(const std::vector<Source>& sources);

}  // namespace keelson::sources
