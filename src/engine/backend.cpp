#include "engine/backend.hpp"

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "graph/references.hpp"
#include "health/pods.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"
#include "manifest/selector.hpp"

namespace keelson::engine {

BackendState state_of_backend(cluster::Api& api, const ObjectKey& service) {
  const auto live = api.find(cluster::target_of(cluster::resources::kServices, service));
  if (!live) return BackendState::Up;
  if (live->is_null()) return BackendState::Dead;
  const Selector selector = Selector::from_labels(at(*live, "spec.selector"));
  if (selector.empty()) return BackendState::Up;
  const auto pods = api.list({cluster::resources::kPods, service.ns, selector.to_query()});
  if (!pods) return BackendState::Up;
  BackendState state = BackendState::Dead;
  for (const Json& pod : pods->items) {
    const std::string_view phase = text_at(pod, "status.phase");
    if (is_terminating(pod) || phase == "Succeeded" || phase == "Failed") continue;
    if (has_condition(pod, "Ready")) return BackendState::Up;
    const auto trouble = health::trouble_of(pod);
    if (!trouble || trouble->what == health::Trouble::Unschedulable) state = BackendState::Starting;
  }
  return state;
}

std::vector<ObjectKey> services_called_by(const Json& caller) {
  std::vector<ObjectKey> services;
  const auto add = [&](const Json& client) {
    const auto service = graph::called_service(client);
    if (service && !includes(services, *service)) services.push_back(*service);
  };
  add(at(caller, "spec"));
  for (const Json& webhook : items_at(caller, "webhooks")) add(at(webhook, "clientConfig"));
  return services;
}

}  // namespace keelson::engine
