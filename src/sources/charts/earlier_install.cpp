#include "sources/charts/earlier_install.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.hpp"
#include "cluster/get_many.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"

namespace keelson::sources {

bool tells_of_install(const Object& object) {
  constexpr std::array kMadeBeforehand{
      kinds::kCrd,         kinds::kNamespace,   kinds::kServiceAccount,    kinds::kRole,
      kinds::kClusterRole, kinds::kRoleBinding, kinds::kClusterRoleBinding};
  if (object.key.name.empty()) return false;
  if (hook_of(object)) return object.key == kinds::kSecret;
  return std::ranges::none_of(kMadeBeforehand, [&](const KnownKind& kind) { return kind == object.key; });
}

Result<bool> is_installed(cluster::Api& api, const Catalog& served, const Objects& objects,
                          const std::string& ns) {
  std::vector<cluster::Lookup> lookups;
  for (const Object& object : objects) {
    const Resource* resource = served.find(object.key.group_kind());
    if (resource == nullptr || !tells_of_install(object)) continue;
    ObjectKey key = object.key;
    if (key.ns.empty()) key.ns = ns;
    if (!resource->namespaced) key.ns.clear();
    lookups.push_back({resource, std::move(key)});
  }
  const std::vector<cluster::LiveObject> found = cluster::get_many(api, lookups);
  const auto stays = [](const cluster::LiveObject& live) {
    return live.is_present() && !is_terminating(live.object);
  };
  if (std::ranges::any_of(found, stays)) return true;
  for (std::size_t i = 0; i < found.size(); ++i) {
    // To take a Secret that may not be read for absent could cost its password.
    const auto& error = found[i].error;
    if (error && (error->fault != cluster::Fault::Forbidden || lookups[i].key == kinds::kSecret))
      return cluster::explain(*error, format("tell whether {} exists", to_string(lookups[i].key)));
  }
  return false;
}

}  // namespace keelson::sources
