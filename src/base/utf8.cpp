#include "base/utf8.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <array>

namespace keelson {

char32_t take_character(std::string_view& text) {
  utf8proc_int32_t point = 0;
  const auto length =
      utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return length > 0 ? static_cast<char32_t>(point) : kReplacementCharacter;
}

std::size_t count_characters(std::string_view text) {
  std::size_t count = 0;
  for (; !text.empty(); ++count) take_character(text);
  return count;
}

std::size_t find_invalid_utf8(std::string_view bytes) {
  for (std::string_view rest = bytes;;) {
    // Manifests are megabytes of ASCII, which is not worth a call for each byte.
    rest = {std::ranges::find_if(rest, [](unsigned char byte) { return byte >= 0x80; }), rest.end()};
    if (rest.empty()) return std::string_view::npos;
    const std::size_t offset = bytes.size() - rest.size();
    if (take_character(rest) == kReplacementCharacter && !bytes.substr(offset).starts_with("\uFFFD")) {
      return offset;
    }
  }
}

std::string mend_utf8(std::string_view bytes) {
  std::string text;
  for (auto bad = find_invalid_utf8(bytes); bad != std::string_view::npos; bad = find_invalid_utf8(bytes)) {
    text.append(bytes.substr(0, bad)).append("\uFFFD");
    bytes.remove_prefix(bad + 1);
  }
  return text.append(bytes);
}

// Not with iconv, which needs a plugin for UTF-16 that the static program cannot load.
std::optional<std::string> from_utf16(std::string_view bytes) {
  if (!bytes.starts_with("\xFF\xFE") && !bytes.starts_with("\xFE\xFF")) return std::nullopt;
  const std::size_t high = bytes.starts_with('\xFF') ? 1 : 0;
  // The last byte may be missing, as after `echo >> file`.
  const auto byte = [&](std::size_t at) {
    return at < bytes.size() ? static_cast<unsigned char>(bytes[at]) : 0;
  };
  const auto unit = [&](std::size_t at) { return byte(at + high) * 0x100 + byte(at + 1 - high); };
  std::string text;
  for (std::size_t at = 2; at < bytes.size(); at += 2) {
    utf8proc_int32_t point = unit(at);
    if ((point & 0xFC00) == 0xD800 && (unit(at + 2) & 0xFC00) == 0xDC00) {
      at += 2;
      point = 0x10000 + (point - 0xD800) * 0x400 + (unit(at) - 0xDC00);
    }
    if (!utf8proc_codepoint_valid(point)) point = kReplacementCharacter;
    std::array<utf8proc_uint8_t, 4> encoded{};
    const auto length = utf8proc_encode_char(point, encoded.data());
    text.append(encoded.begin(), encoded.begin() + length);
  }
  return text;
}

}  // namespace keelson
