#include "manifest/unicode.hpp"

#include <array>

namespace keelson {
namespace {

constexpr unsigned kReplacementCharacter = 0xFFFD;

unsigned octet_at(std::string_view bytes, std::size_t index) {
  return index < bytes.size() ? static_cast<unsigned char>(bytes[index]) : 0U;
}

bool is_surrogate(unsigned point) { return point >= 0xD800 && point <= 0xDFFF; }

void append_utf8(std::string& text, unsigned point) {
  const unsigned following = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(std::array{0x00U, 0xC0U, 0xE0U, 0xF0U}[following] | point >> (6 * following));
  for (unsigned i = following; i-- > 0;) text += static_cast<char>(0x80 | (point >> (6 * i) & 0x3F));
}

// Of the character that `bytes` starts with, which is not ASCII; 0 if it is malformed.
std::size_t encoded_length(std::string_view bytes) {
  const unsigned lead = octet_at(bytes, 0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  unsigned point = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if ((octet_at(bytes, i) & 0xC0) != 0x80) return 0;
    point = point << 6 | (octet_at(bytes, i) & 0x3F);
  }
  const bool overlong = point < std::array{0x80U, 0x800U, 0x10000U}[length - 2];
  return overlong || is_surrogate(point) || point > 0x10FFFF ? 0 : length;
}

}  // namespace

std::optional<std::string> from_utf16(std::string_view bytes) {
  if (bytes.size() < 2) return std::nullopt;
  const bool big = bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0);
  const bool little = bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0);
  if (!big && !little) return std::nullopt;
  const auto unit_at = [&](std::size_t i) {
    return octet_at(bytes, big ? i : i + 1) << 8 | octet_at(bytes, big ? i + 1 : i);
  };
  std::string text;
  text.reserve(bytes.size() / 2);
  for (std::size_t i = 0; i < bytes.size(); i += 2) {
    unsigned point = unit_at(i);
    if ((point & 0xFC00) == 0xD800 && (unit_at(i + 2) & 0xFC00) == 0xDC00) {
      i += 2;
      point = 0x10000 + ((point & 0x3FF) << 10 | (unit_at(i) & 0x3FF));
    }
    append_utf8(text, is_surrogate(point) ? kReplacementCharacter : point);
  }
  return text;
}

std::size_t find_invalid_utf8(std::string_view bytes) {
  for (std::size_t i = 0; i < bytes.size();) {
    const std::size_t length = (bytes[i] & 0x80) == 0 ? 1 : encoded_length(bytes.substr(i));
    if (length == 0) return i;
    i += length;
  }
  return std::string_view::npos;
}

std::string mend_utf8(std::string_view bytes) {
  std::string text;
  for (auto bad = find_invalid_utf8(bytes); bad != std::string_view::npos; bad = find_invalid_utf8(bytes)) {
    text += bytes.substr(0, bad);
    append_utf8(text, kReplacementCharacter);
    bytes.remove_prefix(bad + 1);
  }
  text += bytes;
  return text;
}

}  // namespace keelson
