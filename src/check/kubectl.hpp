#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.hpp"

// What plain kubectl cannot do with one object, whatever the order.
namespace keelson::check {

// A client-side apply copies the object into an annotation, and annotations are limited.
bool is_too_large_for_client_side(const Object& object);

// The path of a caBundle that is no certificate, and that the server refuses or will not establish a CRD
// with.
std::optional<std::string> harmful_ca_placeholder(const Object& written);

}  // namespace keelson::check
