#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "keelson/diagnostic.hpp"

// What is said of a name that a stack or an app's record lacks.
namespace keelson::ownership {

// For a name that is not among `names`: the one that may be meant, or else all of them. `noun` is "component"
// or "environment".
std::string advice_on_name(std::string_view name, const std::vector<std::string>& names,
                           std::string_view noun);

Diagnostic no_such_component(std::string_view name, const std::vector<std::string>& names);

}  // namespace keelson::ownership
