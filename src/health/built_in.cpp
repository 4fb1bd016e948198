#include "health/built_in.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "base/text.hpp"
#include "health/pods.hpp"
#include "health/status.hpp"
#include "manifest/kinds.hpp"

namespace keelson::health {
namespace {

std::int64_t counter(const Json& live, std::string_view name) {
  return integer_at(at(live, "status"), name).value_or(0);
}

std::int64_t wanted_replicas(const Json& live) { return integer_at(live, "spec.replicas").value_or(1); }

// Kubernetes' own controllers always say which generation they saw, so silence means none.
bool is_observed(const Json& live) {
  return counter(live, "observedGeneration") >= integer_at(live, "metadata.generation").value_or(0);
}

bool updates_on_delete(const Json& live) { return text_at(live, "spec.updateStrategy.type") == "OnDelete"; }

std::string tally(std::int64_t have, std::int64_t want, std::string_view what) {
  return format("{} of {} {}", have, want, what);
}

Health rollout(const Json& live, std::int64_t updated, std::int64_t available) {
  const auto wanted = wanted_replicas(live);
  if (updated < wanted) return progressing(tally(updated, wanted, "replicas updated"));
  if (const auto surplus = counter(live, "replicas") - wanted; surplus > 0) {
    return progressing(count_of(static_cast<std::size_t>(surplus), "old replica") + " still running");
  }
  if (wanted == 0) return ready("scaled to zero");
  return {available < wanted ? State::Progressing : State::Ready,
          tally(available, wanted, "replicas available")};
}

// A quota, a missing account or a webhook refuses the Pods, and then there is no Pod to tell of it.
Health with_replica_failure(Health health, const Json& live) {
  const Json& failure = condition(live, "ReplicaFailure");
  if (!health.counts_as_ready() && is_true(failure)) {
    health.reason += format(": {}", text_at(failure, "message"));
  }
  return health;
}

Health deployment_health(const Json& live, const Circumstances& circumstances) {
  if (!is_observed(live)) return not_yet_observed();
  Health health = rollout(live, counter(live, "updatedReplicas"), counter(live, "availableReplicas"));
  if (health.counts_as_ready()) return health;
  if (bool_at(live, "spec.paused") == true) return unverified("its rollout is paused");
  if (is_overdue(live) && !circumstances.overdue_already) {
    health = failed("its progress deadline passed with " + health.reason);
  }
  return with_replica_failure(health, live);
}

Health replica_set_health(const Json& live, const Circumstances& /*circumstances*/) {
  if (!is_observed(live)) return not_yet_observed();
  return with_replica_failure(rollout(live, wanted_replicas(live), counter(live, "availableReplicas")), live);
}

Health stateful_set_health(const Json& live, const Circumstances& /*circumstances*/) {
  if (!is_observed(live)) return not_yet_observed();
  const auto left_as_they_are =
      updates_on_delete(live) ? wanted_replicas(live)
                              : integer_at(live, "spec.updateStrategy.rollingUpdate.partition").value_or(0);
  const bool must_last = integer_at(live, "spec.minReadySeconds").value_or(0) > 0;
  return rollout(live, counter(live, "updatedReplicas") + left_as_they_are,
                 counter(live, must_last ? "availableReplicas" : "readyReplicas"));
}

Health daemon_set_health(const Json& live, const Circumstances& circumstances) {
  if (!is_observed(live)) return not_yet_observed();
  const auto desired = counter(live, "desiredNumberScheduled");
  if (desired == 0) return unverified("no node is eligible to run it");
  const auto needed = std::max<std::int64_t>(1, desired - circumstances.pods_on_nodes_down_already);
  const auto updated = counter(live, "updatedNumberScheduled");
  if (updated < needed && !updates_on_delete(live))
    return progressing(tally(updated, desired, "Pods updated"));
  const auto available = counter(live, "numberAvailable");
  return {available < needed ? State::Progressing : State::Ready,
          tally(available, desired, "Pods available")};
}

Health pod_health(const Json& live, const Circumstances& /*circumstances*/) {
  const auto phase = text_at(live, "status.phase");
  if (phase == "Succeeded") return ready("completed");
  const auto trouble = trouble_of(live);
  if (phase == "Failed") return failed(trouble ? trouble->summary : "it failed");
  if (has_condition(live, "Ready")) return ready("running");
  if (trouble) return progressing(trouble->summary);
  return progressing(phase == "Running" ? "running, but not ready" : "starting");
}

Health job_health(const Json& live, const Circumstances& /*circumstances*/) {
  if (holds(live, "Complete")) return ready("completed");
  // FailureTarget comes first, while the last Pods are still being stopped.
  for (const std::string_view type : {"Failed", "FailureTarget"}) {
    const Json& entry = condition(live, type);
    if (is_true(entry)) {
      return failed(format("it failed ({}): {}", text_at(entry, "reason"), text_at(entry, "message")));
    }
  }
  if (bool_at(live, "spec.suspend") == true) return unverified("it is suspended");
  if (integer_at(live, "spec.parallelism") == 0) return unverified("its parallelism is zero");
  std::string reason =
      tally(counter(live, "succeeded"), integer_at(live, "spec.completions").value_or(1), "completions");
  if (const auto failures = counter(live, "failed"); failures > 0) reason += format(", {} failed", failures);
  return progressing(reason);
}

Health claim_health(const Json& live, const Circumstances& circumstances) {
  const auto phase = text_at(live, "status.phase");
  if (phase == "Bound") return ready("bound");
  if (phase == "Lost") return failed("its volume is lost");
  if (circumstances.claim_binds_on_first_use) return ready("it binds on first use");
  return progressing("not bound to a volume yet");
}

Health crd_health(const Json& live, const Circumstances& /*circumstances*/) {
  // An established CRD stays so when an update asks for a name that is taken.
  const Json& names = condition(live, "NamesAccepted");
  if (text_at(names, "status") == "False") {
    return failed(format("its names clash with another CRD's ({}): {}", text_at(names, "reason"),
                         text_at(names, "message")));
  }
  return await_condition(live, "Established").value_or(ready("established"));
}

Health api_service_health(const Json& live, const Circumstances& /*circumstances*/) {
  return await_condition(live, "Available").value_or(ready("available"));
}

struct BuiltInKind {
  KnownKind kind;
  BuiltInRule rule;
};

// Services are absent on purpose: one has its cluster IP from the start, and a load balancer may never come.
constexpr std::array kBuiltInKinds{
    BuiltInKind{kinds::kDeployment, deployment_health},
    BuiltInKind{kinds::kReplicaSet, replica_set_health},
    BuiltInKind{kinds::kReplicationController, replica_set_health},
    BuiltInKind{kinds::kStatefulSet, stateful_set_health},
    BuiltInKind{kinds::kDaemonSet, daemon_set_health},
    BuiltInKind{kinds::kPod, pod_health},
    BuiltInKind{kinds::kJob, job_health},
    BuiltInKind{kinds::kClaim, claim_health},
    BuiltInKind{kinds::kCrd, crd_health},
    BuiltInKind{kinds::kApiService, api_service_health},
};

}  // namespace

bool is_overdue(const Json& live) {
  return kinds::kDeployment == key_of(live) && is_observed(live) &&
         text_at(condition(live, "Progressing"), "reason") == "ProgressDeadlineExceeded";
}

BuiltInRule built_in_rule(const ObjectKey& key) {
  for (const auto& [kind, rule] : kBuiltInKinds) {
    if (kind == key) return rule;
  }
  return nullptr;
}

}  // namespace keelson::health
