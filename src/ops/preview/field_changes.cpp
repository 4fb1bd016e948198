#include "ops/preview/field_changes.hpp"

#include <algorithm>
#include <optional>
#include <set>
#include <string>

#include "base/text.hpp"
#include "ownership/fields.hpp"

namespace keelson::ops {
namespace {

// None unless each item has a name of its own.
std::optional<JsonObject> items_by_name(const Json& list) {
  JsonObject items;
  for (const Json& item : items_at(list)) {
    const std::string_view name = text_at(item, "name");
    if (name.empty() || !items.emplace(name, item).second) return std::nullopt;
  }
  return items;
}

std::set<std::string> keys_of_both(const JsonObject& one, const JsonObject& other) {
  std::set<std::string> keys;
  for (const JsonObject* side : {&one, &other}) {
    for (const auto& entry : *side) keys.emplace(entry.key());
  }
  return keys;
}

void add_field_changes(const Json& before, const Json& after, const std::string& path,
                       std::vector<FieldChange>& changes) {
  if (before == after) return;
  const std::size_t found = changes.size();
  if (path.empty() || (before.is_object() && after.is_object())) {
    for (const std::string& key : keys_of_both(members_at(before), members_at(after)))
      add_field_changes(member(before, key), member(after, key), ownership::path_to_key(path, key), changes);
  } else if (before.is_array() && after.is_array()) {
    auto old = items_by_name(before), next = items_by_name(after);
    if (old && next) {
      for (const std::string& name : keys_of_both(*old, *next))
        add_field_changes((*old)[name], (*next)[name], ownership::path_to_item(path, name), changes);
    } else if (items_at(before).size() == items_at(after).size()) {
      for (std::size_t i = 0; i < items_at(before).size(); ++i)
        add_field_changes(before.at(i), after.at(i), format("{}[{}]", path, i), changes);
    }
  }
  // Nothing within has been named: it is a scalar, is new or gone, or is a list in another order or length.
  const auto text_of = [](const Json& value) { return value.is_null() ? "" : to_canonical_json(value); };
  if (changes.size() == found) changes.push_back({path, text_of(before), text_of(after)});
}

}  // namespace

std::vector<FieldChange> field_changes(const Json& before, const Json& after) {
  std::vector<FieldChange> changes;
  add_field_changes(before, after, "", changes);
  return changes;
}

}  // namespace keelson::ops
