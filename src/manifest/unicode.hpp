#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace keelson {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The text as UTF-8, if a byte order mark or the first character shows it to be UTF-16.
std::optional<std::string> from_utf16(std::string_view bytes);

// The offset of the first byte that is not UTF-8, or npos.
std::size_t find_invalid_utf8(std::string_view bytes);

// With U+FFFD for each byte that is not UTF-8.
std::string mend_utf8(std::string_view bytes);

}  // namespace keelson
