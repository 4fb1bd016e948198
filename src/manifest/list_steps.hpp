#pragma once

#include <string_view>

#include "base/json.hpp"

// Which step of a fieldsV1 tree means which item of a list: k:{"port":80} by its keys, v:"a" by its value.
namespace keelson {

// For an item as the server has it.
bool designates_item(std::string_view step, const Json& item);

// The step of a list's tree that leads to the item; empty if there is none. The item may be a manifest's, and
// leave out a key that has a default, as a port's protocol does.
std::string_view step_to_item(const Json& fields, const Json& item);

}  // namespace keelson
