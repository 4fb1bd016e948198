#pragma once

#include <optional>

#include "base/json.hpp"

namespace keelson::test::fake {

// RFC 7386.
Json merge_patch(Json target, const Json& patch);

// RFC 6902's add, remove, replace and test. Empty if an operation fails.
std::optional<Json> json_patch(Json target, const Json& operations);

}  // namespace keelson::test::fake
