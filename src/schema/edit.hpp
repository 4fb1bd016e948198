#pragma once

#include <span>
#include <string_view>
#include <utility>

#include "base/json.hpp"

// Small changes to a value, by dotted path.
namespace keelson::schema {

// The items of a list, to change in place; none if it is not a list.
inline std::span<Json> items_to_edit(Json& value, std::string_view path = {}) {
  Json* list = find_at(value, path);
  if (list == nullptr || !list->is_array()) return {};
  return {list->get_array().data(), list->get_array().size()};
}

inline std::span<boost::json::key_value_pair> members_to_edit(Json& value, std::string_view path = {}) {
  Json* map = find_at(value, path);
  if (map == nullptr || !map->is_object()) return {};
  return {map->get_object().begin(), map->get_object().size()};
}

// Removes the field and returns it; null if it was not there.
inline Json take_field(Json& value, std::string_view path) {
  Json* found = find_at(value, path);
  Json taken = found != nullptr ? std::move(*found) : Json();
  erase_at(value, path);
  return taken;
}

inline void move_field(Json& value, std::string_view from, std::string_view to) {
  if (Json taken = take_field(value, from); !taken.is_null()) make_at(value, to) = std::move(taken);
}

inline void default_field(Json& value, std::string_view path, Json fallback) {
  if (at(value, path).is_null() && !fallback.is_null()) make_at(value, path) = std::move(fallback);
}

// Keeps the order of the rest.
template <class Predicate>
void erase_members_if(Json& value, const Predicate& unwanted) {
  JsonObject* map = value.if_object();
  if (map == nullptr) return;
  for (auto* entry = map->begin(); entry != map->end();) {
    entry = unwanted(entry->key(), entry->value()) ? map->stable_erase(entry) : entry + 1;
  }
}

}  // namespace keelson::schema
