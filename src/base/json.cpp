#include "base/json.hpp"

#include <boost/json/parse.hpp>

#include <algorithm>
#include <cmath>

#include "base/limits.hpp"
#include "base/text.hpp"

namespace keelson {
namespace {

// Removes the first key from a dotted path, and returns it.
std::string_view take_key(std::string_view& path) {
  const std::string_view key = path.substr(0, path.find('.'));
  path.remove_prefix(std::min(key.size() + 1, path.size()));
  return key;
}

template <class Value>
Value* descend(Value& value, std::string_view path) {
  Value* found = &value;
  while (found != nullptr && !path.empty()) {
    found = found->is_object() ? found->get_object().if_contains(take_key(path)) : nullptr;
  }
  return found;
}

const Json& or_null(const Json* value) {
  static const Json kNull;
  return value != nullptr ? *value : kNull;
}

// Counted before they are built, as each takes twelve times the two bytes that spell the shortest.
bool has_too_many_values(std::string_view text) {
  if (text.size() <= 2 * limits::kValues) return false;
  std::size_t values = 0;
  bool quoted = false, escaped = false;
  for (const char c : text) {
    if (!quoted && (c == ',' || c == '[' || c == '{') && ++values > limits::kValues) return true;
    if (c == '"' && !escaped) quoted = !quoted;
    escaped = c == '\\' && !escaped;
  }
  return false;
}

// The parser reads 1e999 as infinity, which no JSON can be written for.
bool is_finite(const Json& value) {
  if (const auto* items = value.if_array()) return std::ranges::all_of(*items, is_finite);
  if (const auto* members = value.if_object()) {
    return std::ranges::all_of(*members, [](const auto& entry) { return is_finite(entry.value()); });
  }
  return !value.is_double() || std::isfinite(value.get_double());
}

}  // namespace

Result<Json> parse_json(std::string_view text) {
  if (has_too_many_values(text)) {
    return Diagnostic{.code = "too-many-values",
                      .message = format("it has more than the limit of {} values", limits::kValues)};
  }
  boost::json::parse_options options;
  options.max_depth = kMaxJsonDepth;
  options.allow_invalid_utf8 = true;
  boost::json::error_code error;
  Json value = boost::json::parse(text, error, {}, options);
  if (error == boost::json::error::too_deep) {
    return Diagnostic{.code = "too-deep",
                      .message = format("it is nested deeper than the limit of {} levels", kMaxJsonDepth)};
  }
  if (error) return Diagnostic{.code = "bad-json", .message = "invalid JSON: " + error.message()};
  if (!is_finite(value)) {
    return Diagnostic{.code = "number-too-large",
                      .message = "invalid JSON: a number in this document is too large",
                      .help = "quote it if it is text"};
  }
  return value;
}

const Json& at(const Json& value, std::string_view path) { return or_null(descend(value, path)); }

std::string_view text_at(const Json& value, std::string_view path) {
  const auto* text = at(value, path).if_string();
  return text != nullptr ? std::string_view{text->data(), text->size()} : std::string_view{""};
}

std::string string_at(const Json& value, std::string_view path) { return std::string{text_at(value, path)}; }

std::optional<std::int64_t> integer_at(const Json& value, std::string_view path) {
  boost::json::error_code error;
  const auto number = at(value, path).to_number<std::int64_t>(error);
  return error ? std::nullopt : std::optional{number};
}

std::optional<bool> bool_at(const Json& value, std::string_view path) {
  const bool* flag = at(value, path).if_bool();
  return flag != nullptr ? std::optional{*flag} : std::nullopt;
}

const JsonArray& items_at(const Json& value, std::string_view path) {
  static const JsonArray kNone;
  const auto* items = at(value, path).if_array();
  return items != nullptr ? *items : kNone;
}

const JsonObject& members_at(const Json& value, std::string_view path) {
  static const JsonObject kNone;
  const auto* members = at(value, path).if_object();
  return members != nullptr ? *members : kNone;
}

std::vector<std::string> strings_at(const Json& value, std::string_view path) {
  std::vector<std::string> strings;
  for (const Json& item : items_at(value, path)) {
    if (item.is_string()) strings.push_back(string_at(item));
  }
  return strings;
}

const Json& member(const Json& value, std::string_view key) {
  return or_null(members_at(value).if_contains(key));
}

Json* find_at(Json& value, std::string_view path) { return descend(value, path); }

Json& make_at(Json& value, std::string_view path) {
  Json* found = &value;
  while (!path.empty()) {
    if (!found->is_object()) found->emplace_object();
    found = &found->get_object()[take_key(path)];
  }
  return *found;
}

bool erase_at(Json& value, std::string_view path) {
  const auto dot = path.rfind('.');
  Json* parent = dot == std::string_view::npos ? &value : find_at(value, path.substr(0, dot));
  return parent != nullptr && parent->is_object() &&
         parent->get_object().stable_erase(path.substr(dot + 1)) > 0;
}

JsonArray to_array(const std::vector<std::string>& strings) {
  JsonArray array;
  for (const std::string& text : strings) array.emplace_back(text);
  return array;
}

}  // namespace keelson
