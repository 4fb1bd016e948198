#include "engine/dry_run/inconclusive.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/webhooks/backend.hpp"
#include "engine/webhooks/suspension.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

bool bundle_has(const ApplyPlan& plan, const ObjectKey& key) {
  return std::ranges::find(plan.objects, key, &Object::key) != plan.objects.end();
}

// An account, a role or a class that the server looked for.
std::optional<std::string> missing_prerequisite(const cluster::Error& refusal, const ApplyPlan& plan,
                                                const ApplyState& state, graph::ObjectId id) {
  if (refusal.cause == cluster::Cause::Unspecified || refusal.cause == cluster::Cause::QuotaExceeded ||
      refusal.cause == cluster::Cause::AlreadyAllocated)
    return std::nullopt;
  const graph::Graph& graph = plan.order.graph;
  for (const graph::Edge& edge : graph.steps()[*graph.find(id, graph::Milestone::Applied)].edges) {
    const auto needed = graph.steps()[edge.needs].object;
    if (!needed || !state.objects[*needed].live.is_absent()) continue;
    const ObjectKey& key = plan.objects[*needed].key;
    if (contains(refusal.message, key.name)) return format("{} does not exist yet", to_string(key));
  }
  return std::nullopt;
}

std::optional<std::string> webhook_not_ready(const cluster::Error& refusal, const ApplyPlan& plan) {
  const auto is_named = [&](const Json& webhook) { return text_at(webhook, "name") == refusal.webhook.name; };
  const auto is_ours = [&](const ObjectKey& key) { return bundle_has(plan, key); };
  for (const Object& configuration : plan.webhook_configurations) {
    if (std::ranges::none_of(items_at(configuration.body, "webhooks"), is_named)) continue;
    const std::string name = to_string(configuration.key);
    if (is_suspended(configuration, plan.policy)) return name + " would be suspended";
    const bool is_mended = is_ours(configuration.key) ||
                           std::ranges::any_of(services_called_by(configuration.body), is_ours) ||
                           (plan.policy.prune && plan.retired.contains(configuration.key));
    if (refusal.fault == cluster::Fault::WebhookDown && is_mended) return name + " does not answer yet";
  }
  return std::nullopt;
}

// A conversion webhook, or the server of an aggregated API.
std::optional<std::string> api_backend_not_ready(const ApplyPlan& plan, const ObjectKey& key) {
  const auto serves_it = [&](const Object& other) {
    return other.key == kinds::kCrd
               ? kind_defined_by(other.body) == key.group_kind()
               : other.key == kinds::kApiService && text_at(other.body, "spec.group") == key.group;
  };
  if (std::ranges::none_of(plan.objects, serves_it)) return std::nullopt;
  return "the backend of its API does not answer yet";
}

}  // namespace

std::optional<std::string> why_inconclusive(const cluster::Error& refusal, const ApplyPlan& plan,
                                            const ApplyState& state, graph::ObjectId id) {
  const ObjectKey& key = plan.objects[id].key;
  if (refusal.cause == cluster::Cause::DryRunUnsupported) return "a webhook takes no dry runs";
  switch (refusal.fault) {
    case cluster::Fault::NamespaceMissing: return format("namespace {} does not exist yet", key.ns);
    case cluster::Fault::Terminating: return "its old namespace or CRD must go first";
    case cluster::Fault::Forbidden:
    case cluster::Fault::NotFound: return missing_prerequisite(refusal, plan, state, id);
    case cluster::Fault::ApiDown: return api_backend_not_ready(plan, key);
    case cluster::Fault::WebhookDown:
      if (refusal.cause == cluster::Cause::ConversionWebhook) return api_backend_not_ready(plan, key);
      [[fallthrough]];
    case cluster::Fault::Denied: return webhook_not_ready(refusal, plan);
    default: return std::nullopt;
  }
}

}  // namespace keelson::engine
