#include "engine/apply/predecessor.hpp"

#include <algorithm>
#include <cctype>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "engine/apply/replacement.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

bool names(std::string_view message, const std::string& name) {
  const auto is_part_of_a_name = [&](std::size_t i) {
    return i < message.size() &&
           (std::isalnum(static_cast<unsigned char>(message[i])) != 0 || message[i] == '-');
  };
  for (auto start = message.find(name); start != message.npos; start = message.find(name, start + 1)) {
    if (!is_part_of_a_name(start - 1) && !is_part_of_a_name(start + name.size())) return true;
  }
  return false;
}

bool only_routes(const ObjectKey& key) {
  return key == kinds::kService || key == KnownKind{"networking.k8s.io", "Ingress"} ||
         (key.group == "gateway.networking.k8s.io" && key.kind.ends_with("Route"));
}

bool exceeds_a_quota(const cluster::Error& refusal) { return refusal.cause == cluster::Cause::QuotaExceeded; }

// The addresses and node ports that the server has given a Service.
std::vector<Json> allocations_of(const Json& service) {
  std::vector<Json> held{at(service, "spec.clusterIP"), at(service, "spec.healthCheckNodePort")};
  for (const Json& address : items_at(service, "spec.clusterIPs")) held.push_back(address);
  for (const Json& port : items_at(service, "spec.ports")) held.push_back(at(port, "nodePort"));
  std::erase_if(held, [](const Json& value) { return value.is_null() || value == "None"; });
  return held;
}

Json without_allocations(Json service, const std::vector<Json>& held) {
  const auto is_held = [&](const Json& value) { return includes(held, value); };
  if (is_held(at(service, "spec.clusterIP")) ||
      std::ranges::any_of(items_at(service, "spec.clusterIPs"), is_held)) {
    erase_at(service, "spec.clusterIP");
    erase_at(service, "spec.clusterIPs");
  }
  if (is_held(at(service, "spec.healthCheckNodePort"))) erase_at(service, "spec.healthCheckNodePort");
  if (Json* ports = find_at(service, "spec.ports"); ports != nullptr && ports->is_array()) {
    for (Json& port : ports->get_array()) {
      if (is_held(at(port, "nodePort"))) erase_at(port, "nodePort");
    }
  }
  return service;
}

// How much the object counts towards the entry `name` of a quota.
long long quota_usage(const Json& object, const Resource& resource, std::string_view name) {
  if (name == format("count/{}{}{}", resource.plural, resource.group.empty() ? "" : ".", resource.group))
    return 1;
  if (resource.group_kind() != kinds::kService) return 0;
  const std::string_view type = text_at(object, "spec.type");
  if (name == "services" || (name == "services.loadbalancers" && type == "LoadBalancer")) return 1;
  if (name != "services.nodeports" || (type != "NodePort" && type != "LoadBalancer")) return 0;
  const bool allocates = type == "NodePort" || bool_at(object, "spec.allocateLoadBalancerNodePorts") != false;
  return std::ranges::count_if(items_at(object, "spec.ports"), [&](const Json& port) {
    return allocates || integer_at(port, "nodePort").value_or(0) != 0;
  });
}

// The server writes 2000 as 2k.
std::optional<long long> count_in_quota(const Json& quantity) {
  const std::string_view text = text_at(quantity);
  if (!text.ends_with('k')) return parse_integer(text);
  return parse_integer(format("{}000", text.substr(0, text.size() - 1)));
}

// The server stops at the first fault. This has it go on, by a dry run that does not clash with `old`.
cluster::Reply<> try_without_clash(ApplyContext& apply, ObjectId id, const Json& old, Json body,
                                   const cluster::Error& refusal) {
  cluster::Api& api = apply.run.api();
  // Quotas come last.
  if (exceeds_a_quota(refusal)) return refusal;
  if (refusal.fault != cluster::Fault::Denied)
    return check_replacement(api, apply.resource(id),
                             without_allocations(std::move(body), allocations_of(old)));
  const ObjectKey key = key_of(old);
  make_at(body, "metadata.name") = key.name;
  make_at(body, "metadata.namespace") = key.ns;
  return without_value(api.patch(cluster::target_of(apply.resource(id), key), cluster::Patch::Apply, body,
                                 {.manager = apply.plan.policy.manager, .force = true, .dry_run = true}));
}

bool is_only_obstacle(ApplyContext& apply, ObjectId id, const Json& old, const Json& body,
                      const cluster::Error& refusal) {
  if (!is_in_the_way(old, body, refusal)) return false;
  const auto tried = try_without_clash(apply, id, old, body, refusal);
  if (!tried && !is_in_the_way(old, body, tried.error())) return false;
  // A refusal names only the first quota that has run out.
  const auto quotas = apply.run.api().list({{"", "v1", "ResourceQuota", "resourcequotas"}, key_of(body).ns});
  if (!quotas) return tried || !exceeds_a_quota(tried.error());
  return fits_in_place_of(old, body, apply.resource(id), quotas->items);
}

}  // namespace

bool is_in_the_way(const Json& old, const Json& manifest, const cluster::Error& refusal) {
  const ObjectKey key = key_of(old), next = key_of(manifest);
  if (!only_routes(key)) return false;
  if (exceeds_a_quota(refusal)) return key.ns == next.ns;
  if (refusal.fault == cluster::Fault::Denied)
    return names(refusal.message, format("{}/{}", key.ns, key.name)) ||
           (key.name != next.name && contains(refusal.message, to_json(Json(key.name))));
  return refusal.cause == cluster::Cause::AlreadyAllocated &&
         std::ranges::any_of(allocations_of(old), [&](const Json& value) {
           return names(refusal.message, value.is_string() ? string_at(value) : to_json(value));
         });
}

bool fits_in_place_of(const Json& old, const Json& manifest, const Resource& resource,
                      const std::vector<Json>& quotas) {
  const bool is_beside_it = key_of(old).ns == key_of(manifest).ns;
  for (const Json& quota : quotas) {
    for (const auto& limit : members_at(quota, "status.hard")) {
      const long long needed = quota_usage(manifest, resource, limit.key());
      if (needed == 0) continue;
      const long long freed = is_beside_it ? quota_usage(old, resource, limit.key()) : 0;
      const auto hard = count_in_quota(limit.value());
      const auto used = count_in_quota(member(at(quota, "status.used"), limit.key()));
      if (!hard || !used || *used - freed + needed > *hard) return false;
    }
  }
  return true;
}

bool prune_predecessor(ApplyContext& apply, ObjectId id, const Json& body, const cluster::Error& refusal,
                       StepContext& context) {
  const ObjectKey& next = apply.object(id).key;
  const Judge& judge = apply.judge_pruning;
  if (!judge || !apply.plan.policy.prune || !only_routes(next)) return false;
  for (const ObjectKey& key : apply.plan.retired) {
    if (key.group_kind() != next.group_kind()) continue;
    const Json old = apply.run.api().find(cluster::target_of(apply.resource(id), key)).value_or(nullptr);
    if (old.is_null() || !is_only_obstacle(apply, id, old, body, refusal)) continue;
    const safety::Verdict verdict = judge(old);
    // Each makes room for one successor.
    if (!verdict || !apply.pruned_early.insert(key).second) continue;
    const auto say = [&](std::string reason) { context.waiting({std::move(reason)}); };
    const auto gone = delete_and_wait(apply.run, apply.tracker, apply.resource(id), *verdict, judge, say);
    if (!gone || gone->objection) continue;
    apply.run.act(key, Action::Pruned, format("it was in the way of {}", to_string(next)), verdict->loses);
    return true;
  }
  return false;
}

}  // namespace keelson::engine
