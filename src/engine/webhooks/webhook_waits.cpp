#include "engine/webhooks/webhook_waits.hpp"

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/gate/executor.hpp"
#include "engine/webhooks/blocking_webhooks.hpp"
#include "graph/rbac.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

// A backend with a publicly trusted certificate never gets a CA.
constexpr Duration kLongestWaitForCa = 15s;

// The workload that would write it may itself be waiting for what the webhook holds up.
constexpr Duration kLongestWaitForInjector = 2min;

// A server learns of a configuration from a watch, and reloads policies once a second.
constexpr Duration kConfigurationSpreads = 250ms;
constexpr Duration kPolicySpreads = 1200ms;

// A ready Pod may not answer yet, and a webhook that fails open would be skipped without a word.
constexpr Duration kBackendSettles = 1s;

// Between a workload's being applied and its first Pod, a live backend looks dead.
constexpr Duration kDeadForSure = 3s;

bool lacks_ca(const Json& configuration) {
  return std::ranges::any_of(items_at(configuration, "webhooks"), [](const Json& webhook) {
    return !at(webhook, "clientConfig.service").is_null() &&
           text_at(webhook, "clientConfig.caBundle").empty();
  });
}

bool waits_for(const graph::Graph& graph, StepId waiter, StepId needed) {
  std::set<StepId> seen{waiter};
  for (std::vector<StepId> open{waiter}; !open.empty();) {
    const StepId step = open.back();
    open.pop_back();
    for (const graph::Edge& edge : graph.steps()[step].edges) {
      if (seen.insert(edge.needs).second) open.push_back(edge.needs);
    }
  }
  return seen.contains(needed);
}

std::vector<ObjectId> long_running_webhook_writers(const ApplyPlan& plan) {
  const graph::Bundle bundle{plan.objects};
  const graph::Rbac rbac{bundle};
  std::vector<ObjectId> writers = bundle.workloads();
  std::erase_if(writers, [&](ObjectId id) {
    return runs_to_completion(bundle[id].key) || plan.is_hook(id) ||
           !graph::may_write_webhooks(rbac, bundle[id]);
  });
  return writers;
}

}  // namespace

// The readiness of the workloads that may write the CA, and can get there without it.
std::vector<StepId> WebhookWaits::injectors_of(ObjectId configuration) {
  std::vector<StepId> steps;
  const graph::Graph& graph = plan_.order.graph;
  const auto answering = graph.find(configuration, Milestone::Answering);
  if (!plan_.policy.wait || !answering) return steps;
  if (!webhook_writers_) webhook_writers_ = long_running_webhook_writers(plan_);
  for (const ObjectId id : *webhook_writers_) {
    const StepId ready = *graph.find(id, Milestone::Ready);
    if (!waits_for(graph, ready, *answering)) steps.push_back(ready);
  }
  return steps;
}

void WebhookWaits::until_ca_injected(ObjectId configuration, StepContext& context) {
  const Object& object = plan_.objects[configuration];
  ObjectState& current = state_.objects[configuration];
  if (!lacks_ca(object.body)) return;
  const Json seen = current.live.detail == cluster::Detail::Whole ? current.live.object : Json();
  const Work patience = [&] {
    within(run_.loop(), kLongestWaitForInjector,
           [&] { context.wait_until_done(injectors_of(configuration)); });
    run_.loop().sleep(kLongestWaitForCa);
  };
  const Work injection = [&] {
    bool waited = false;
    std::ignore =
        apply_.tracker.until(apply_.target(configuration), seen, [&](cluster::Change, const Json& live) {
          if (waited) current.changed_at = run_.loop().now();
          waited = lacks_ca(live);
          if (waited)
            context.waiting({.reason = "its CA has not been injected yet", .webhook = {.lacks_ca = true}});
          return !waited;
        });
  };
  first_of(run_.loop(), {injection, patience});
}

void WebhookWaits::until_answering(ObjectId configuration, StepContext& context) {
  const ObjectKey& key = plan_.objects[configuration].key;
  if (key == kinds::kCrd) return;  // A failed conversion is never silent, so retries cover it.
  bool fails_open = false;
  std::optional<Instant> backend_changed;
  for (const graph::Webhook& webhook : plan_.order.webhooks) {
    if (webhook.in_bundle != configuration) continue;
    fails_open = fails_open || webhook.fails_open;
    for (const ObjectId backend : webhook.backends) {
      backend_changed = std::max(backend_changed, state_.objects[backend].changed_at);
    }
  }
  std::optional<Instant>& changed = state_.objects[configuration].changed_at;
  if (!is_webhook_configuration(key)) {
    // A binding takes effect anew when its policy or its parameters change.
    const graph::Graph& graph = plan_.order.graph;
    for (const graph::Edge& edge : graph.steps()[*graph.find(configuration, Milestone::Applied)].edges) {
      if (const auto needed = graph.steps()[edge.needs].object)
        changed = std::max(changed, state_.objects[*needed].changed_at);
    }
  }
  if (!changed && !backend_changed) return;
  if (is_webhook_configuration(key)) until_ca_injected(configuration, context);
  Instant settled = run_.loop().now();
  if (changed) {
    settled = std::max(settled,
                       *changed + (is_webhook_configuration(key) ? kConfigurationSpreads : kPolicySpreads));
  }
  if (backend_changed && fails_open) settled = std::max(settled, *backend_changed + kBackendSettles);
  run_.loop().sleep_until(settled);
}

void WebhookWaits::let_backend_settle(ObjectId workload) {
  const auto is_served_by_it = [&](const graph::Webhook& webhook) {
    return !webhook.in_bundle && webhook.fails_open && includes(webhook.backends, workload);
  };
  const auto changed = state_.objects[workload].changed_at;
  if (changed && std::ranges::any_of(plan_.order.webhooks, is_served_by_it)) {
    run_.loop().sleep_until(*changed + kBackendSettles);
  }
}

const graph::Webhook* WebhookWaits::find(const cluster::WebhookTrouble& trouble) const {
  const graph::Webhook* found = nullptr;
  for (const graph::Webhook& webhook : plan_.order.webhooks) {
    // When a release renames a configuration, it is the old one that is in the way.
    if (trouble.failed && webhook.name == trouble.name &&
        (found == nullptr || awaits_pruning(webhook.configuration)))
      found = &webhook;
  }
  return found;
}

std::vector<StepId> WebhookWaits::steps_behind(ObjectId blocked,
                                               const cluster::WebhookTrouble& trouble) const {
  const graph::Webhook* webhook = find(trouble);
  std::vector<StepId> steps;
  if (webhook == nullptr || std::ranges::binary_search(webhook->backend_needs, blocked)) return steps;
  for (const ObjectId backend : webhook->backends) {
    steps.push_back(*plan_.order.graph.find(backend, Milestone::Ready));
  }
  return steps;
}

// Many blocked objects share one look a second.
BackendState WebhookWaits::probe(const ObjectKey& service) {
  const auto [entry, is_new] = probes_.try_emplace(service);
  Probe& latest = entry->second;
  if (is_new || run_.loop().now() > latest.at + 1s) {
    latest.at = run_.loop().now();
    latest.state = state_of_backend(run_.api(), service);
  }
  return latest.state;
}

bool WebhookWaits::awaits_pruning(const ObjectKey& configuration) const {
  return plan_.retired.contains(configuration) && !dealt_with_.contains(configuration);
}

// It stays among the retired, so that the pruning that follows takes it out of the record.
void WebhookWaits::prune_early(const ObjectKey& configuration) {
  dealt_with_.insert(configuration);
  const auto target =
      cluster::target_of(cluster::resources::of_webhook_configuration(configuration), configuration);
  const auto live = run_.api().find(target, cluster::Detail::Metadata);
  const Judge judge = [this](const Json& now) { return may_prune_early(now, plan_.policy.permissions); };
  if (!live || (!live->is_null() && !delete_dead_webhook(run_, *live, judge, Action::Pruned)))
    dealt_with_.erase(configuration);
}

StepResult WebhookWaits::unblock(ObjectId blocked, const Wait& wait, Duration how_long) {
  const graph::Webhook* webhook = find(wait.webhook);
  if (webhook == nullptr) return {};
  const bool is_dead = webhook->service && probe(*webhook->service) == BackendState::Dead;
  if (plan_.policy.prune && (is_dead || how_long > kDeadForSure) && awaits_pruning(webhook->configuration)) {
    prune_early(webhook->configuration);
    return {};
  }
  if (!is_dead || how_long < kDeadForSure || !std::ranges::binary_search(webhook->backend_needs, blocked))
    return {};
  return StepFailure{
      {.code = "webhook-blocks-repair",
       .message = format("webhook {} has no working backend, and blocks {}, which that backend needs",
                         webhook->name, to_string(plan_.objects[blocked].key)),
       .notes = {wait.reason},
       .help =
           format("pass --suspend-webhook {} to remove its webhooks during the run and restore them after",
                  webhook->configuration.name)},
      webhook->name};
}

std::string WebhookWaits::advice_on(const cluster::WebhookTrouble& trouble) const {
  const graph::Webhook* webhook = find(trouble);
  return "repair that webhook's backend, or pass --suspend-webhook " +
         (webhook != nullptr ? webhook->configuration.name : "with the name of its configuration");
}

}  // namespace keelson::engine
