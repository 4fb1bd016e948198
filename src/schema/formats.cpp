#include "schema/formats.hpp"

#include <arpa/inet.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string>

#include "base/text.hpp"

namespace keelson::schema {
namespace {

// Lets a pattern be a template argument, so that each format compiles its own once.
template <std::size_t Size>
struct FormatPattern {
  constexpr FormatPattern(const char (&literal)[Size]) { std::copy_n(literal, Size, text.begin()); }
  std::array<char, Size> text{};
};

template <FormatPattern Pattern>
bool is_like(std::string_view text) {
  static const RE2 kCompiled{Pattern.text.data()};
  return RE2::FullMatch({text.data(), text.size()}, kCompiled);
}

std::string without_any_of(std::string_view text, std::string_view unwanted) {
  std::string rest{text};
  std::erase_if(rest, [&](char letter) { return unwanted.find(letter) != std::string_view::npos; });
  return rest;
}

bool is_ipv6_text(std::string_view text) {
  in6_addr address{};
  return text.find('\0') == std::string_view::npos &&
         inet_pton(AF_INET6, std::string{text}.c_str(), &address) == 1;
}

// The server still takes leading zeros.
bool is_dotted_quad(std::string_view text) {
  return is_like<R"((0*(25[0-5]|2[0-4]\d|1?\d?\d)\.){3}0*(25[0-5]|2[0-4]\d|1?\d?\d))">(text);
}

bool is_ipv4_text(std::string_view text) {
  return is_dotted_quad(text) || (contains(text, ".") && is_ipv6_text(text));
}

bool is_cidr_text(std::string_view text) {
  const auto parts = split(text, '/');
  if (parts.size() != 2 || !is_like<R"(\d+)">(parts[1])) return false;
  const auto bits = parse_integer(parts[1]).value_or(129);
  return (is_dotted_quad(parts[0]) && bits <= 32) || (is_ipv6_text(parts[0]) && bits <= 128);
}

bool is_date_text(std::string_view text) {
  if (!is_like<R"(\d{4}-\d\d-\d\d)">(text)) return false;
  const auto part = [&](std::size_t from, std::size_t size) {
    return static_cast<int>(*parse_integer(text.substr(from, size)));
  };
  return (std::chrono::year{part(0, 4)} / part(5, 2) / part(8, 2)).ok();
}

bool is_date_time_text(std::string_view text) {
  return is_date_text(text.substr(0, 10)) &&
         is_like<R"((?i)t([01]\d|2[0-3]):[0-5]\d:[0-5]\d(.\d+)?(z|[+-]\d\d:\d\d)(t.*)?)">(text.substr(10));
}

// Go's notation, or any text in which a number is followed by a unit up to weeks.
bool is_duration_text(std::string_view text) {
  return is_like<R"([-+]?(0|((\d+\.?\d*|\.\d+)(ns|us|µs|μs|ms|s|m|h))+))">(text) ||
         is_like<R"((?is).*\d\s*((ns|us|µs|ms|s|m|h|hr|d|w|wk)([^a-zµ].*)?|)"
                 R"((nano|micro|milli|sec|min|hour|day|week).*))">(text);
}

bool is_hostname_text(std::string_view text) {
  return text.size() <= 255 &&
         std::ranges::all_of(split(text, '.'), [](std::string_view part) { return part.size() <= 63; }) &&
         is_like<R"([0-9\pS\pL](-?[0-9\pS\pL]*)|([0-9\pS\pL]([-0-9\pS\pL]*[0-9\pS\pL])?\.)+\pL\pL+)">(text);
}

bool is_isbn10_text(std::string_view text) {
  const std::string digits = without_any_of(text, " \t\r\n-");
  if (!is_like<R"(\d{9}[\dX])">(digits)) return false;
  int sum = 0;
  int weight = 0;
  for (const char digit : digits) sum += ++weight * (digit == 'X' ? 10 : digit - '0');
  return sum % 11 == 0;
}

bool is_isbn13_text(std::string_view text) {
  const std::string digits = without_any_of(text, " \t\r\n-");
  if (!is_like<R"(\d{13})">(digits)) return false;
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) sum += (i % 2 == 0 ? 1 : 3) * (digits[i] - '0');
  return sum % 10 == 0;
}

bool is_card_number_text(std::string_view text) {
  std::string digits{text};
  std::erase_if(digits, [](char letter) { return letter < '0' || letter > '9'; });
  int sum = 0;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int term = (digits[digits.size() - 1 - i] - '0') * (i % 2 == 0 ? 1 : 2);
    sum += term / 10 + term % 10;
  }
  return is_like<R"([1-6]\d{12,15})">(digits) && sum % 10 == 0;
}

struct StringFormat {
  std::string_view name;  // Without hyphens, which the server ignores.
  bool (*fits)(std::string_view);
};

constexpr auto kStringFormats = std::to_array<StringFormat>({
    {"bsonobjectid", is_like<"[[:xdigit:]]{24}">},
    {"byte", is_like<"([A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2}(==|[A-Za-z0-9+/][A-Za-z0-9+/=])">},
    {"cidr", is_cidr_text},
    {"creditcard", is_card_number_text},
    {"date", is_date_text},
    {"datetime", is_date_time_text},
    {"duration", is_duration_text},
    {"email", is_like<R"(.*[^\s@.]@\s*[^\s@.][^@]*)">},
    {"hexcolor", is_like<"#?([[:xdigit:]]{3}){1,2}">},
    {"hostname", is_hostname_text},
    {"ipv4", is_ipv4_text},
    {"ipv6", is_ipv6_text},
    {"isbn", [](std::string_view text) { return is_isbn10_text(text) || is_isbn13_text(text); }},
    {"isbn10", is_isbn10_text},
    {"isbn13", is_isbn13_text},
    {"k8slongname",
     [](std::string_view text) {
       return text.size() <= 253 &&
              is_like<R"([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*)">(text);
     }},
    {"k8sshortname", is_like<"[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?">},
    {"mac", is_like<R"((?i)[\da-f]{2}(([:-][\da-f]{2}){5}|([:-][\da-f]{2}){7}|([:-][\da-f]{2}){19})|)"
                    R"([\da-f]{4}((\.[\da-f]{4}){2,3}|(\.[\da-f]{4}){9}))">},
    {"rgbcolor", is_like<R"(rgb\((\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*,){2})"
                         R"(\s*(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)\s*\))">},
    {"ssn", is_like<R"(\d{3}[- ]\d\d[- ]\d{4})">},
    {"uri", is_like<R"(\*|(/|[A-Za-z][A-Za-z0-9+.-]*:)[^\x00-\x1f\x7f]*)">},
    {"uuid", is_like<R"((?i)[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12})">},
    {"uuid3", is_like<R"((?i)[\da-f]{8}-?[\da-f]{4}-?3[\da-f]{3}-?[\da-f]{4}-?[\da-f]{12})">},
    {"uuid4", is_like<R"((?i)[\da-f]{8}-?[\da-f]{4}-?4[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12})">},
    {"uuid5", is_like<R"((?i)[\da-f]{8}-?[\da-f]{4}-?5[\da-f]{3}-?[89ab][\da-f]{3}-?[\da-f]{12})">},
});

const StringFormat* find_string_format(std::string_view format) {
  const std::string name = without_any_of(format, "-");
  const auto* found = std::ranges::find(kStringFormats, name, &StringFormat::name);
  return found == kStringFormats.end() ? nullptr : found;
}

template <class Number>
bool is_in_range_of(double number) {
  return number >= std::numeric_limits<Number>::lowest() && number <= std::numeric_limits<Number>::max();
}

}  // namespace

bool has_narrow_number_format(const Json& node) {
  const std::string_view type = text_at(node, "type"), name = text_at(node, "format");
  return (type == "integer" && name == "int32") || (type == "number" && name == "float");
}

bool fits_number_format(double number, const Json& node) {
  if (!has_narrow_number_format(node)) return true;
  return text_at(node, "type") == "integer" ? is_in_range_of<std::int32_t>(number)
                                            : is_in_range_of<float>(number);
}

bool has_wide_number(const Json& value) {
  if (value.is_number()) return !is_in_range_of<std::int32_t>(value.to_number<double>());
  if (value.is_array()) return std::ranges::any_of(value.get_array(), has_wide_number);
  return std::ranges::any_of(members_at(value),
                             [](const auto& entry) { return has_wide_number(entry.value()); });
}

bool is_checked_format(std::string_view format) { return find_string_format(format) != nullptr; }

bool fits_format(std::string_view text, std::string_view format) {
  const StringFormat* known = find_string_format(format);
  return known == nullptr || known->fits(text);
}

}  // namespace keelson::schema
