#pragma once

#include <boost/json/value.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/diagnostic.hpp"

namespace keelson {

using Json = boost::json::value;
using JsonArray = boost::json::array;
using JsonObject = boost::json::object;

// Deeper input is refused, so that recursion over any value fits a task's stack.
inline constexpr std::size_t kMaxJsonDepth = 256;

Result<Json> parse_json(std::string_view text);

// Compact, and also valid as YAML 1.1, which is how the server reads the body of an apply.
std::string to_json(const Json& value);

// As to_json, with members sorted by key: equal values give equal text.
std::string to_canonical_json(const Json& value);

std::string to_pretty_json(const Json& value);

// These readers take a dotted path, such as "spec.template.spec"; the empty path is the value itself.
// They never fail: what is missing, or of another type, reads as null or empty.
const Json& at(const Json& value, std::string_view path);
std::string_view text_at(const Json& value, std::string_view path = {});
std::string string_at(const Json& value, std::string_view path = {});
std::optional<std::int64_t> integer_at(const Json& value, std::string_view path = {});
std::optional<bool> bool_at(const Json& value, std::string_view path = {});
const JsonArray& items_at(const Json& value, std::string_view path = {});
const JsonObject& members_at(const Json& value, std::string_view path = {});
std::vector<std::string> strings_at(const Json& value, std::string_view path = {});

// One member, whose key may contain dots.
const Json& member(const Json& value, std::string_view key);

// The value at the path, to change; null if there is none.
Json* find_at(Json& value, std::string_view path);

// The value at the path, with objects made along the way.
Json& make_at(Json& value, std::string_view path);

// Whether there was anything to erase.
bool erase_at(Json& value, std::string_view path);

JsonArray to_array(const std::vector<std::string>& strings);

}  // namespace keelson
