#pragma once

#include <optional>
#include <string_view>

namespace keelson::graph {

// The project whose CRDs define a well-known API group.
std::optional<std::string_view> project_providing(std::string_view group);

}  // namespace keelson::graph
