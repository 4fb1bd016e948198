#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

// What an object's annotations ask of its installer, in keelson's words or another tool's.
namespace keelson {

enum class Removal { Prune, Uninstall };

// The annotation, as "key: value", that keeps the object through this removal.
std::optional<std::string> asks_to_be_kept(const Json& body, Removal removal);

// Whether it may be deleted and created again when an immutable field changes.
bool asks_to_be_replaced(const Json& body);

}  // namespace keelson
