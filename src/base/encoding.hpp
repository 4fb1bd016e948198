#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace keelson {

std::string base64_encode(std::string_view bytes);

// Line breaks are skipped, as Go's decoder skips them.
std::optional<std::string> base64_decode(std::string_view text);

std::string sha256_hex(std::string_view bytes);

// Its first 96 bits: enough to tell contents apart, and short enough to store by the thousand.
inline std::string short_digest(std::string_view bytes) { return sha256_hex(bytes).substr(0, 24); }

// Safe as one segment of a URL's path, or as one query value.
std::string percent_encode(std::string_view text);

// As one word of a POSIX shell.
std::string shell_quoted(std::string_view word);

}  // namespace keelson
