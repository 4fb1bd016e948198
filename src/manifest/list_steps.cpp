#include "manifest/list_steps.hpp"

#include <algorithm>

namespace keelson {
namespace {

Json argument_of(std::string_view step) { return parse_json(step.substr(2)).value_or(nullptr); }

bool agrees_where_set(const Json& item, const Json& keys) {
  bool has_any = false;
  for (const auto& key : members_at(keys)) {
    const Json& value = member(item, key.key());
    if (!value.is_null() && value != key.value()) return false;
    has_any = has_any || !value.is_null();
  }
  return has_any;
}

}  // namespace

bool designates_item(std::string_view step, const Json& item) {
  if (!step.starts_with("k:")) return step.starts_with("v:") && argument_of(step) == item;
  const Json keys = argument_of(step);
  return std::ranges::all_of(members_at(keys),
                             [&](const auto& key) { return member(item, key.key()) == key.value(); });
}

std::string_view step_to_item(const Json& fields, const Json& item) {
  for (const auto& entry : members_at(fields)) {
    const std::string_view step = entry.key();
    if (step.starts_with("k:") ? agrees_where_set(item, argument_of(step)) : designates_item(step, item))
      return step;
  }
  return {};
}

}  // namespace keelson
