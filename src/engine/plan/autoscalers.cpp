#include "engine/plan/autoscalers.hpp"

#include "base/tasks.hpp"
#include "cluster/resources.hpp"
#include "manifest/kinds.hpp"
#include "ownership/added_fields.hpp"
#include "ownership/fields.hpp"

namespace keelson::engine {

bool Autoscaled::has(const ObjectKey& key, const Json& live) const {
  return targets.contains(key) || (unknown_in.contains(key.ns) && ownership::is_scaled_by_controller(live));
}

Autoscaled find_autoscaled(cluster::Api& api, const Objects& objects, const LiveNamespaces& namespaces) {
  Autoscaled found;
  const auto add_target = [&](const Json& autoscaler) {
    if (auto target = ownership::scaled_by(autoscaler)) found.targets.insert(std::move(*target));
  };
  std::set<std::string> scalable;
  for (const Object& object : objects) {
    add_target(object.body);
    const bool has_replicas = object.key == kinds::kDeployment || object.key == kinds::kStatefulSet ||
                              (!object.key.ns.empty() && !at(object.body, "spec.replicas").is_null());
    if (has_replicas && !namespace_of(namespaces, object.key).is_absent()) scalable.insert(object.key.ns);
  }
  const std::vector<std::string> each(scalable.begin(), scalable.end());
  for_each_index(api.loop(), each.size(), [&](std::size_t i) {
    const auto listed = api.list({cluster::resources::kAutoscalers, each[i]});
    if (!listed) {
      found.unknown_in.insert(each[i]);
      return;
    }
    for (const Json& autoscaler : listed->items) add_target(autoscaler);
  });
  return found;
}

}  // namespace keelson::engine
