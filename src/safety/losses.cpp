#include "safety/losses.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/managed_fields.hpp"

namespace keelson::safety {
namespace {

constexpr std::size_t kKeysNamed = 8;

bool holds_keys(const ObjectKey& key) { return key == kinds::kSecret || key == kinds::kConfigMap; }

// Metadata is enough for this.
std::set<std::string> keys_set_by(const Json& entry) {
  std::set<std::string> keys;
  for (const char* map : {"fieldsV1.f:data", "fieldsV1.f:binaryData", "fieldsV1.f:stringData"}) {
    for (const auto& field : members_at(entry, map)) {
      if (field.key().starts_with("f:")) keys.emplace(field.key().substr(2));
    }
  }
  return keys;
}

std::string values_of(const std::set<std::string>& keys) {
  if (keys.empty()) return "";
  return format("the {} of {}", keys.size() == 1 ? "value" : "values",
                some_of({keys.begin(), keys.end()}, kKeysNamed));
}

}  // namespace

std::string loss_by_deleting(const Json& live, std::string_view manager, bool is_recorded) {
  const ObjectKey key = key_of(live);
  if (is_storage(key)) return key == kinds::kClaim ? "its volume's contents" : "its contents";
  if (!holds_keys(key)) return "";
  std::set<std::string> keys;
  for (const Json& entry : managed_entries(live)) keys.merge(keys_set_by(entry));
  // A ConfigMap's own keys come from files that people keep. A Secret's may have been generated.
  if (is_recorded || (key == kinds::kConfigMap && !is_made_only_by_install(live))) {
    for (const std::string& ours : keys_set_by(applied_entry(live, manager))) keys.erase(ours);
  }
  return values_of(keys);
}

std::string loss_by_writing(const Json& before, const Json& after, std::string_view manager) {
  if (!holds_keys(key_of(before))) return "";
  const std::set<std::string> ours = keys_set_by(applied_entry(before, manager));
  std::set<std::string> lost;
  for (const char* map : {"data", "binaryData"}) {
    for (const auto& entry : members_at(before, map)) {
      if (member(at(after, map), entry.key()) != entry.value() && !ours.contains(entry.key()))
        lost.emplace(entry.key());
    }
  }
  return values_of(lost);
}

std::string loss_by_removing(const Json& live, const std::vector<ownership::AddedField>& fields) {
  if (fields.empty() || !holds_keys(key_of(live))) return "";
  std::set<std::string> lost;
  for (Json entry : managed_entries(live)) {
    const std::set<std::string> before = keys_set_by(entry);
    for (const ownership::AddedField& field : fields) erase_fields(make_at(entry, "fieldsV1"), field.path);
    std::ranges::set_difference(before, keys_set_by(entry), std::inserter(lost, lost.end()));
  }
  return values_of(lost);
}

}  // namespace keelson::safety
