#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keelson {

std::string base64_encode(std::string_view bytes);

// Line breaks are skipped, as Go's decoder skips them.
std::optional<std::string> base64_decode(std::string_view text);

std::string sha256_hex(std::string_view bytes);

// Safe as one segment of a URL's path, or as one query value.
std::string percent_encode(std::string_view text);

}  // namespace keelson
