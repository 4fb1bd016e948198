#pragma once

#include <string_view>

#include "manifest/object.hpp"

namespace keelson {

inline bool is_true(const Json& entry) { return text_at(entry, "status") == "True"; }

// Whether the condition is true, whichever generation it was found for.
inline bool has_condition(const Json& live, std::string_view type) { return is_true(condition(live, type)); }

}  // namespace keelson
