#include "ops/preview/masking.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::ops {
namespace {

Json* entry_of(Json& object, std::string_view map, std::string_view key) {
  Json* entries = find_at(object, map);
  return entries != nullptr && entries->is_object() ? entries->get_object().if_contains(key) : nullptr;
}

void hide_both(Json* old, Json* next) {
  const bool differs = old != nullptr && next != nullptr && *old != *next;
  if (old != nullptr) *old = differs ? "*** (before)" : "***";
  if (next != nullptr) *next = differs ? "*** (after)" : "***";
}

template <class Test>
void mask_entries(Json& before, Json& after, std::string_view map, const Test& is_secret) {
  std::set<std::string> keys;
  for (const Json* side : {&before, &after}) {
    for (const auto& entry : members_at(*side, map)) {
      if (is_secret(std::string_view{entry.key()}, entry.value())) keys.emplace(entry.key());
    }
  }
  for (const std::string& key : keys) hide_both(entry_of(before, map, key), entry_of(after, map, key));
}

// A manifest that no server has judged may hold its values under any name, so only what is known is shown.
bool is_stray_field(std::string_view key, const Json& value) {
  if (key == "metadata" || key == "data" || key == "stringData") return !value.is_object();
  if (key == "immutable") return !value.is_bool();
  return !value.is_string() || (key != "apiVersion" && key != "kind" && key != "type");
}

bool is_stray_metadata(std::string_view key, const Json& /*value*/) {
  return !includes(std::array{"name", "generateName", "namespace", "labels", "annotations", "finalizers",
                              "ownerReferences", "deletionTimestamp", "deletionGracePeriodSeconds"},
                   key);
}

// An installer's copy of the manifest may hold values that the Secret itself no longer has.
bool is_copy_of_manifest(std::string_view key, std::string_view text) {
  return contains(key, "last-applied") || key.starts_with("kapp.k14s.io/original") ||
         key == "objectset.rio.cattle.io/applied" || contains(lowercase(text), "\"data\"") ||
         contains(lowercase(text), "stringdata");
}

bool is_text_or_number(const Json* value) {
  return value != nullptr && (value->is_string() || value->is_number());
}

std::string text_of_scalar(const Json& value) {
  return value.is_string() ? string_at(value) : to_json(value);
}

// Every text and number within it, a line each. A value may have been encoded together with other text.
void gather_texts(const Json& value, std::string& texts) {
  if (is_text_or_number(&value))
    texts += format("{}\n{}\n", text_of_scalar(value), base64_decode(text_at(value)).value_or(""));
  for (const Json& item : items_at(value)) gather_texts(item, texts);
  for (const auto& entry : members_at(value)) gather_texts(entry.value(), texts);
}

bool holds_known(const Json* value, const engine::Redactor& known) {
  std::string texts;
  if (value != nullptr) gather_texts(*value, texts);
  return known(texts) != texts;
}

// What stands on the other side for this item of a list: the item of its name, or else that in its place.
Json* counterpart_of(const Json& item, std::size_t index, Json* other) {
  JsonArray* items = other != nullptr ? other->if_array() : nullptr;
  if (items == nullptr) return nullptr;
  const std::string_view name = text_at(item, "name");
  if (name.empty()) return items->if_contains(index);
  auto* const found =
      std::ranges::find_if(*items, [&](const Json& one) { return text_at(one, "name") == name; });
  return found == items->end() ? nullptr : found;
}

using Fields = std::vector<std::pair<Json*, Json*>>;

// The fields within `value` that hold something known, each with its counterpart within `other`, or null.
void find_known(Json& value, Json* other, const engine::Redactor& known, Fields& found) {
  if (!holds_known(&value, known)) return;
  if (is_text_or_number(&value)) found.emplace_back(&value, other);
  for (std::size_t i = 0; i < items_at(value).size(); ++i)
    find_known(value.at(i), counterpart_of(value.at(i), i, other), known, found);
  if (!value.is_object()) return;
  for (auto& entry : value.get_object())
    find_known(entry.value(), other != nullptr ? entry_of(*other, "", entry.key()) : nullptr, known, found);
}

template <class Test>
void hide_scalars(Json& value, const Test& is_secret) {
  if (JsonArray* items = value.if_array()) {
    for (Json& item : *items) hide_scalars(item, is_secret);
  } else if (JsonObject* members = value.if_object()) {
    for (auto& entry : *members) hide_scalars(entry.value(), is_secret);
  } else if (is_text_or_number(&value) && is_secret(value)) {
    value = "***";
  }
}

}  // namespace

engine::Redactor decrypted_in(const std::vector<SourceInfo>& sources) {
  engine::Redactor known;
  for (const SourceInfo& source : sources) {
    for (const std::string& value : source.details.decrypted) known.learn_value(value);
  }
  return known;
}

void mask_object(Json& before, Json& after, const engine::Redactor& known) {
  if (key_of(before) == kinds::kSecret || key_of(after) == kinds::kSecret) mask_secret(before, after);
  Fields in_before, in_after;
  find_known(before, &after, known, in_before);
  find_known(after, &before, known, in_after);
  std::set<std::pair<Json*, Json*>> pairs{in_before.begin(), in_before.end()};
  for (const auto& [next, old] : in_after) pairs.emplace(old, next);
  std::set<const Json*> identity;
  for (Json* side : {&before, &after}) {
    for (const char* path : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) {
      if (const Json* field = find_at(*side, path)) identity.insert(field);
    }
  }
  // A list or a map is not replaced, as other pairs may point into it.
  const auto to_hide = [&](Json* field) {
    return is_text_or_number(field) && !identity.contains(field) ? field : nullptr;
  };
  for (const auto& [old, next] : pairs) hide_both(to_hide(old), to_hide(next));
}

void mask_values(Json& values, const engine::Redactor& known, const Objects& objects) {
  engine::Redactor with_secrets = known;
  std::string in_secrets;
  for (const Object& object : objects) {
    if (object.key != kinds::kSecret) continue;
    with_secrets.learn(object.body);
    for (const std::string_view map : {"data", "stringData"}) gather_texts(at(object.body, map), in_secrets);
  }
  // Any digit stands between two slashes somewhere in a certificate.
  constexpr std::size_t kPemLine = 64, kShort = 4;
  std::string outside_pem;
  for (const std::string_view line : split(in_secrets, '\n')) {
    if (line.size() != kPemLine || !base64_decode(line)) outside_pem += format("{}\n", line);
  }
  engine::Redactor long_texts, short_texts;
  hide_scalars(values, [&](const Json& value) {
    const std::string text = text_of_scalar(value);
    (text.size() < kShort ? short_texts : long_texts).learn_value(text);
    return holds_known(&value, with_secrets);
  });
  std::set<std::string> in_a_secret = long_texts.values_in(in_secrets);
  in_a_secret.merge(short_texts.values_in(outside_pem));
  hide_scalars(values, [&](const Json& value) { return in_a_secret.contains(text_of_scalar(value)); });
}

void mask_secret(Json& before, Json& after) {
  engine::Redactor redact;
  redact.learn(before);
  redact.learn(after);
  mask_entries(before, after, "", is_stray_field);
  mask_entries(before, after, "metadata", is_stray_metadata);
  mask_entries(before, after, "metadata.annotations", [&](std::string_view key, const Json& value) {
    return is_copy_of_manifest(key, text_at(value)) || redact(string_at(value)) != text_at(value);
  });
  for (const std::string_view map : {"data", "stringData"})
    mask_entries(before, after, map, [](std::string_view /*key*/, const Json& /*value*/) { return true; });
}

}  // namespace keelson::ops
