#pragma once

#include "manifest/object.hpp"

namespace keelson::schema {

// An error if a field of a built-in kind has a number beyond its 32 bits. A server-side apply would drop the
// high bits, and store another number.
Diagnostics check_int32_fields(const Object& object);

}  // namespace keelson::schema
