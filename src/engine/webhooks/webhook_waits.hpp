#pragma once

#include <map>
#include <set>
#include <string_view>

#include "engine/apply/context.hpp"
#include "engine/webhooks/backend.hpp"

namespace keelson::engine {

// What an install does about webhooks that do not answer yet, or never will.
class WebhookWaits {
 public:
  explicit WebhookWaits(ApplyContext& apply)
      : apply_(apply), run_(apply.run), plan_(apply.plan), state_(apply.state) {}

  // The Answering step. Nothing reports that a webhook is in force, so this waits for its CA and lets it
  // settle.
  void until_answering(ObjectId configuration, StepContext& context);

  // A webhook that is not in the bundle has no Answering step, so its backend's readiness does the waiting.
  void let_backend_settle(ObjectId workload);

  // The steps whose end should let `blocked` past the webhook.
  std::vector<StepId> steps_behind(ObjectId blocked, const cluster::WebhookTrouble& trouble) const;

  // For an object that the webhook has kept out for `how_long`. Prunes a dead webhook that has left the
  // bundle, and fails if a dead one is blocking its own repair.
  StepResult unblock(ObjectId blocked, const Wait& wait, Duration how_long);

  // What to do about a webhook that has not answered by the end of the run.
  std::string advice_on(const cluster::WebhookTrouble& trouble) const;

 private:
  struct Probe {
    Instant at;
    BackendState state = BackendState::Starting;
  };

  const graph::Webhook* find(const cluster::WebhookTrouble& trouble) const;
  BackendState probe(const ObjectKey& service);
  bool awaits_pruning(const ObjectKey& configuration) const;
  void prune_early(const ObjectKey& configuration);
  std::vector<StepId> injectors_of(ObjectId configuration);
  void until_ca_injected(ObjectId configuration, StepContext& context);

  ApplyContext& apply_;
  Run& run_;
  const ApplyPlan& plan_;
  ApplyState& state_;
  std::map<ObjectKey, Probe> probes_;
  std::optional<std::vector<ObjectId>> webhook_writers_;  // Once they have been asked for.
  std::set<ObjectKey> dealt_with_;  // Retired configurations that were pruned early, or must stay.
};

}  // namespace keelson::engine
