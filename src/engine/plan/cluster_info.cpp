#include "engine/plan/cluster_info.hpp"

#include "base/tasks.hpp"
#include "cluster/discovery.hpp"
#include "cluster/resources.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {

const cluster::LiveObject& namespace_of(const LiveNamespaces& namespaces, const ObjectKey& key) {
  static const cluster::LiveObject kNotLookedAt = cluster::LiveObject::not_looked_at();
  const auto found = namespaces.find(key == kinds::kNamespace ? key.name : key.ns);
  return found != namespaces.end() ? found->second : kNotLookedAt;
}

std::set<std::string> namespaces_of(const Objects& objects, const std::string& default_ns) {
  std::set<std::string> names{default_ns};
  for (const Object& object : objects)
    names.insert(object.key == kinds::kNamespace ? object.key.name : object.key.ns);
  names.erase("");
  return names;
}

Result<ClusterInfo> read_cluster_info(cluster::Api& api, const std::set<std::string>& namespaces) {
  ClusterInfo cluster_info;
  const Work look_at_namespaces = [&] {
    std::vector<cluster::Lookup> lookups;
    lookups.reserve(namespaces.size());
    for (const std::string& name : namespaces) {
      lookups.push_back(
          {&cluster::resources::kNamespaces, kinds::kNamespace.key("", name), cluster::Detail::Whole});
    }
    auto live_objects = cluster::get_many(api, lookups);
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      cluster_info.namespaces.emplace(lookups[i].key.name, std::move(live_objects[i]));
    }
  };
  TaskGroup others{api.loop()};
  others.spawn(look_at_namespaces);
  others.spawn([&] { cluster_info.webhook_configurations = cluster::list_webhook_configurations(api); });
  auto served = cluster::discover(api);
  if (!served) return served.error();
  others.join();
  cluster_info.served = std::move(*served);
  return cluster_info;
}

}  // namespace keelson::engine
