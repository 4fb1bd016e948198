#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "health/health.hpp"

// Custom kinds whose controllers are known to report on every instance, so that no status means "not yet".
namespace keelson::health {

std::vector<GroupKind> known_kinds();

// Nothing if the kind is not in the table.
std::optional<Health> assess_known_kind(const Json& live);

// A whole `status` that `assess` finds ready; nothing if the kind needs none. `now` is in RFC 3339.
std::optional<Json> healthy_status(const Json& live, std::string_view now);

}  // namespace keelson::health
