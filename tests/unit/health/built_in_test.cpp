#include "unit/health/verdicts.hpp"

namespace keelson::health::verdicts {
namespace {

constexpr std::string_view kOverdue =
    "conditions: [{type: Progressing, status: 'False', reason: ProgressDeadlineExceeded}]";

TEST(BuiltInHealth, ADeploymentIsReadyWhenOnlyNewAvailablePodsRun) {
  expect_verdicts(
      "apps/v1 Deployment",
      {
          {"", Progressing, "has not seen"},
          {"status: {observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1}",
           Progressing, "has not seen"},
          {observed("replicas: 3", "replicas: 3, updatedReplicas: 1, availableReplicas: 3"), Progressing,
           "1 of 3 replicas updated"},
          {observed("", "replicas: 2, updatedReplicas: 1, availableReplicas: 1"), Progressing,
           "1 old replica"},
          {observed("replicas: 3", "replicas: 3, updatedReplicas: 3, availableReplicas: 1"), Progressing,
           "1 of 3 replicas available"},
          {observed("", "replicas: 1, updatedReplicas: 1, availableReplicas: 1"), Ready},
          {observed("replicas: 0", ""), Ready, "zero"},
          {observed("paused: true", ""), Unverified, "paused"},
          {observed("", "conditions: [{type: ReplicaFailure, status: 'True', message: exceeded quota}]"),
           Progressing, "exceeded quota"},
          {observed("", kOverdue), Failed, "deadline"},
          {"metadata: {deletionTimestamp: now}, " + observed("replicas: 0", ""), Progressing, "deleted"},
      });
}

TEST(BuiltInHealth, ADeadlineThatPassedBeforeTheRunDoesNotFailIt) {
  EXPECT_TRUE(is_overdue(live("apps/v1 Deployment", observed("", kOverdue))));
  expect_verdicts("apps/v1 Deployment", {{observed("", kOverdue), Progressing}}, {.overdue_already = true});
}

TEST(BuiltInHealth, AStatefulSetHonoursItsStrategy) {
  expect_verdicts(
      "apps/v1 StatefulSet",
      {
          {observed("replicas: 2", "replicas: 2, updatedReplicas: 1, readyReplicas: 2"), Progressing,
           "updated"},
          {observed("replicas: 2", "replicas: 2, updatedReplicas: 2, readyReplicas: 2"), Ready},
          {observed("replicas: 2, updateStrategy: {rollingUpdate: {partition: 1}}",
                    "replicas: 2, updatedReplicas: 1, readyReplicas: 2"),
           Ready},
          {observed("updateStrategy: {type: OnDelete}", "replicas: 1"), Progressing, "0 of 1"},
          {observed("updateStrategy: {type: OnDelete}", "replicas: 1, readyReplicas: 1"), Ready},
          {observed("minReadySeconds: 5", "replicas: 1, updatedReplicas: 1, readyReplicas: 1"), Progressing},
      });
}

TEST(BuiltInHealth, ADaemonSetIsNotHeldUpByNodesThatWereDown) {
  const std::string two_of_three =
      observed("", "desiredNumberScheduled: 3, updatedNumberScheduled: 2, numberAvailable: 2");
  expect_verdicts("apps/v1 DaemonSet", {{"status: {}", Progressing},
                                        {observed("", ""), Unverified, "no node"},
                                        {two_of_three, Progressing, "2 of 3"}});
  expect_verdicts("apps/v1 DaemonSet",
                  {{two_of_three, Ready},
                   {observed("", "desiredNumberScheduled: 1, updatedNumberScheduled: 1"), Progressing}},
                  {.pods_on_nodes_down_already = 1});
}

TEST(BuiltInHealth, AJobMustCompleteAndItsOutcomeSurvivesItsCollection) {
  const std::string collected = "metadata: {deletionTimestamp: now}, ";
  expect_verdicts("batch/v1 Job",
                  {
                      {"status: {active: 1, failed: 2}", Progressing, "2 failed"},
                      {"spec: {suspend: true}", Unverified, "suspended"},
                      {collected + conditions("{type: Complete, status: 'True'}"), Ready},
                      {collected + conditions("{type: Failed, status: 'True', reason: BackoffLimitExceeded}"),
                       Failed, "BackoffLimitExceeded"},
                      {conditions("{type: FailureTarget, status: 'True'}"), Failed},
                  });
}

TEST(BuiltInHealth, PodsAndClaimsGoByTheirPhase) {
  expect_verdicts("v1 Pod", {{"status: {phase: Running}", Progressing},
                             {"status: {phase: Succeeded}", Ready},
                             {"status: {phase: Failed, reason: Evicted}", Failed, "Evicted"},
                             {conditions("{type: Ready, status: 'True'}"), Ready}});
  expect_verdicts("v1 PersistentVolumeClaim", {{"status: {phase: Pending}", Progressing},
                                               {"status: {phase: Bound}", Ready},
                                               {"status: {phase: Lost}", Failed}});
  expect_verdicts("v1 PersistentVolumeClaim", {{"status: {phase: Pending}", Ready}},
                  {.claim_binds_on_first_use = true});
}

TEST(BuiltInHealth, ApisMustBeServedAndANameClashFails) {
  expect_verdicts("apiextensions.k8s.io/v1 CustomResourceDefinition",
                  {
                      {"", Progressing},
                      {conditions("{type: Established, status: 'False', reason: Installing}"), Progressing},
                      {conditions("{type: Established, status: 'True'}"), Ready},
                      {conditions("{type: Established, status: 'True'}, {type: NamesAccepted, status: "
                                  "'False', message: wdg is in use}"),
                       Failed, "wdg is in use"},
                  });
  expect_verdicts("apiregistration.k8s.io/v1 APIService",
                  {{"", Progressing}, {conditions("{type: Available, status: 'True'}"), Ready}});
}

TEST(BuiltInHealth, OtherKindsAreReadyByExisting) {
  for (const auto* type :
       {"v1 Service", "batch/v1 CronJob", "v1 ConfigMap", "policy/v1 PodDisruptionBudget"}) {
    expect_verdicts(type, {{"spec: {type: LoadBalancer}, status: {observedGeneration: 1}", Ready}});
    EXPECT_FALSE(depends_on_status(make_object(live(type, "")), {}));
  }
  EXPECT_TRUE(depends_on_status(make_object(live("batch/v1 Job", "")), {}));
  EXPECT_TRUE(depends_on_status(make_object(live("example.com/v1 Widget", "")), {}));
  EXPECT_TRUE(
      depends_on_status(make_object(live("v1 Service", "")), {{"service", "", "jsonpath={.status}"}}));
}

}  // namespace
}  // namespace keelson::health::verdicts
