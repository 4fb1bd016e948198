#include "health/json_path.hpp"

#include <utility>

#include "base/text.hpp"

namespace keelson::health {
namespace {

std::string plain_text(const Json& value) { return value.is_string() ? string_at(value) : to_json(value); }

// Removes a member's name from the front of `text`, and returns it.
std::string take_member_name(std::string_view& text) {
  std::string name;
  while (!text.empty() && text.front() != '.' && text.front() != '[') {
    if (text.front() == '\\' && text.size() > 1) text.remove_prefix(1);
    name += text.front();
    text.remove_prefix(1);
  }
  return name;
}

}  // namespace

std::string_view unquoted(std::string_view text) {
  const bool quoted = text.size() >= 2 && text.front() == text.back() && contains("'\"", text.substr(0, 1));
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::optional<JsonPath::Segment> JsonPath::parse_brackets(std::string_view inside) {
  if (inside == "*") return Segment{.pick = Pick::Every};
  if (const auto index = parse_integer(inside)) return Segment{.pick = Pick::Index, .index = *index};
  if (unquoted(inside) != inside) return Segment{.name = std::string{unquoted(inside)}};

  constexpr std::string_view kFilter = "?(@.";
  if (!inside.starts_with(kFilter) || !inside.ends_with(')')) return std::nullopt;
  inside = inside.substr(kFilter.size(), inside.size() - kFilter.size() - 1);
  const auto equals = inside.find("==");
  if (equals == std::string_view::npos) return std::nullopt;
  return Segment{.pick = Pick::Where,
                 .name = std::string{trim(inside.substr(0, equals))},
                 .value = std::string{unquoted(trim(inside.substr(equals + 2)))}};
}

std::optional<JsonPath> JsonPath::parse(std::string_view text) {
  JsonPath path;
  if (text.starts_with('$')) text.remove_prefix(1);
  while (!text.empty()) {
    if (text.front() == '[') {
      const auto close = text.find(']');
      auto segment =
          close == std::string_view::npos ? std::nullopt : parse_brackets(text.substr(1, close - 1));
      if (!segment) return std::nullopt;
      path.segments_.push_back(std::move(*segment));
      text.remove_prefix(close + 1);
      continue;
    }
    if (text.front() == '.') text.remove_prefix(1);
    path.segments_.push_back({.name = take_member_name(text)});
    if (path.segments_.back().name.empty()) return std::nullopt;
  }
  if (path.segments_.empty()) return std::nullopt;
  return path;
}

void JsonPath::descend(const Json& from, const Segment& segment, std::vector<const Json*>& into) {
  if (segment.pick == Pick::Member) {
    into.push_back(&member(from, segment.name));
    return;
  }
  const JsonArray& items = items_at(from);
  const auto size = static_cast<long long>(items.size());
  const long long wanted = segment.index < 0 ? size + segment.index : segment.index;
  long long index = 0;
  for (const Json& item : items) {
    if (segment.pick == Pick::Every || (segment.pick == Pick::Index && index == wanted) ||
        (segment.pick == Pick::Where && plain_text(at(item, segment.name)) == segment.value)) {
      into.push_back(&item);
    }
    ++index;
  }
}

std::vector<std::string> JsonPath::read(const Json& root) const {
  std::vector<const Json*> found{&root};
  for (const Segment& segment : segments_) {
    for (const Json* from : std::exchange(found, {})) descend(*from, segment, found);
  }
  std::vector<std::string> values;
  for (const Json* value : found) {
    if (!value->is_null()) values.push_back(plain_text(*value));
  }
  return values;
}

}  // namespace keelson::health
