#pragma once

#include "manifest/object.hpp"

namespace keelson::schema {

// Why the object cannot be addressed by a URL, or stored: its name, its namespace, its size.
Diagnostics check_limits(const Object& object);

}  // namespace keelson::schema
