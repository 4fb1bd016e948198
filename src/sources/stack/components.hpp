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

struct ComponentMistake {
  std::size_t source = 0;
  std::optional<std::size_t> need;  // None if the mistake is in its name.
  std::string message, help;
};

// Names that two sources have, needs that no source answers to, and cycles of needs.
std::vector<ComponentMistake> check_components(const std::vector<Source>& sources);

}  // namespace keelson::sources
