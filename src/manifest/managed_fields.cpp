#include "manifest/managed_fields.hpp"

#include <span>

namespace keelson {
namespace {

// The key under which `fields` has this step. List steps hold JSON, which has more than one spelling.
std::string_view spelling_in(const Json& fields, std::string_view step) {
  if (!step.starts_with("k:") || members_at(fields).contains(step)) return step;
  const auto wanted = parse_json(step.substr(2));
  for (const auto& entry : members_at(fields)) {
    const std::string_view key = entry.key();
    if (wanted && key.starts_with("k:") && parse_json(key.substr(2)).value_or(nullptr) == *wanted) return key;
  }
  return step;
}

void erase_steps(Json& fields, std::span<const std::string> steps) {
  const std::string key{spelling_in(fields, steps.front())};
  if (!members_at(fields).contains(key)) return;
  if (steps.size() > 1) {
    Json& child = fields.get_object()[key];
    const bool was_leaf = members_at(child).empty();
    erase_steps(child, steps.subspan(1));
    // A node that owns only itself is written as a leaf.
    if (members_at(child).size() == 1 && members_at(child).contains(".")) return child.get_object().clear();
    if (was_leaf || !members_at(child).empty()) return;
  }
  fields.get_object().erase(key);
}

}  // namespace

std::string item_named(std::string_view name) { return "k:" + to_json(JsonObject{{"name", name}}); }

const Json& applied_entry(const Json& live, std::string_view manager) {
  for (const Json& entry : managed_entries(live)) {
    if (text_at(entry, "manager") == manager && text_at(entry, "operation") == "Apply" &&
        text_at(entry, "subresource").empty()) {
      return entry;
    }
  }
  static const Json kNoEntry;
  return kNoEntry;
}

const Json& fields_at(const Json& fields, const FieldPath& path) {
  const Json* node = &fields;
  for (const std::string& step : path) node = &member(*node, spelling_in(*node, step));
  return *node;
}

std::vector<std::string> owners_of(const Json& live, const FieldPath& path) {
  std::vector<std::string> owners;
  for (const Json& entry : managed_entries(live)) {
    if (!fields_at(at(entry, "fieldsV1"), path).is_null()) owners.push_back(string_at(entry, "manager"));
  }
  return owners;
}

void merge_fields(Json& into, const Json& from) {
  if (!into.is_object()) into.emplace_object();
  for (const auto& entry : members_at(from)) {
    Json& child = into.get_object()[std::string{spelling_in(into, entry.key())}];
    // A leaf owns itself. Once it has children, "." must say so.
    const bool either_is_leaf =
        child.is_object() && (child.get_object().empty() || members_at(entry.value()).empty());
    merge_fields(child, entry.value());
    if (either_is_leaf && !child.get_object().empty()) child.get_object()["."] = JsonObject{};
  }
}

void erase_fields(Json& fields, const FieldPath& path) {
  if (!path.empty()) erase_steps(fields, path);
}

}  // namespace keelson
