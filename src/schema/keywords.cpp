#include "schema/keywords.hpp"

namespace keelson::schema::keywords {
namespace {

void make_whole_numbers_integers(Json& value) {
  if (value.is_double()) {
    if (const auto whole = integer_at(value)) value = *whole;
  } else if (auto* items = value.if_array()) {
    for (Json& item : *items) make_whole_numbers_integers(item);
  } else if (auto* members = value.if_object()) {
    for (auto& entry : *members) make_whole_numbers_integers(entry.value());
  }
}

}  // namespace

std::string_view type_of(const Json& node) {
  return bool_at(node, "x-kubernetes-int-or-string") == true ? "int-or-string" : text_at(node, "type");
}

std::optional<double> number_at(const Json& node, std::string_view keyword) {
  const Json& value = at(node, keyword);
  return value.is_number() ? std::optional{value.to_number<double>()} : std::nullopt;
}

const Json* node_of_member(const Json& node, std::string_view name) {
  if (const Json* declared = members_at(node, "properties").if_contains(name)) return declared;
  const Json& values = at(node, "additionalProperties");
  return values.is_null() ? nullptr : &values;
}

PathStep step_to_member(const Json& node, std::string_view name) {
  const bool in_map =
      !at(node, "additionalProperties").is_null() && !members_at(node, "properties").contains(name);
  return {.into = in_map ? PathStep::Into::MapValue : PathStep::Into::Field, .name = std::string{name}};
}

const Json& node_at(const Json& root, const InstancePath& path) {
  static const Json kUndescribed;
  const Json* node = &root;
  for (const PathStep& step : path) {
    node = step.into == PathStep::Into::Item ? &at(*node, "items") : node_of_member(*node, step.name);
    if (node == nullptr) return kUndescribed;
  }
  return *node;
}

std::string fingerprint(const Json& value) {
  Json copy = value;
  make_whole_numbers_integers(copy);
  return to_canonical_json(copy);
}

}  // namespace keelson::schema::keywords
