#include "health/pods.hpp"

#include "unit/health/verdicts.hpp"

namespace keelson::health::verdicts {
namespace {

Json pod_with(std::string_view container) {
  return live("v1 Pod", format("spec: {{containers: [{{name: web, image: 'web:1'}}]}}, "
                               "status: {{containerStatuses: [{{name: fine}}, {{name: web, {}}}]}}",
                               container));
}

TEST(PodTroubles, ACrashLoopNamesItsContainerImageAndExit) {
  const Json pod = pod_with(
      "image: 'sha256:1', imageID: 'registry/web@sha256:ab', restartCount: 3, state: {waiting: {reason: "
      "CrashLoopBackOff}}, "
      "lastState: {terminated: {exitCode: 137, reason: OOMKilled}}");
  const PodTrouble trouble = trouble_of(pod).value();
  EXPECT_EQ(trouble.summary, "container web is crash-looping (exit code 137, out of memory, 3 restarts)");
  EXPECT_EQ(trouble.pod, "x");
  EXPECT_EQ(trouble.image, "web:1");
  EXPECT_EQ(trouble.digest, "sha256:ab");
  EXPECT_TRUE(trouble.log_is_previous);
  EXPECT_EQ(restarts_of(pod), 3);
}

TEST(PodTroubles, AreToldFromNeedingTime) {
  const std::vector<std::pair<std::string, std::optional<Trouble>>> cases{
      {"state: {waiting: {reason: ContainerCreating}}", std::nullopt},
      {"restartCount: 4, state: {running: {}}, lastState: {terminated: {exitCode: 1}}", std::nullopt},
      {"state: {terminated: {exitCode: 0}}", std::nullopt},
      {"state: {terminated: {exitCode: 3}}", Trouble::Exited},
      {"restartCount: 1, state: {terminated: {exitCode: 3}}", Trouble::CrashLoop},
      {"state: {waiting: {reason: ImagePullBackOff}}", Trouble::ImagePull},
      {"state: {waiting: {reason: CreateContainerConfigError}}", Trouble::MissingConfiguration},
  };
  for (const auto& [container, expected] : cases) {
    const auto trouble = trouble_of(pod_with(container));
    EXPECT_EQ(trouble ? std::optional{trouble->what} : std::nullopt, expected) << container;
  }
  const Json pending = live(
      "v1 Pod", conditions("{type: PodScheduled, status: 'False', reason: Unschedulable, message: no cpu}"));
  EXPECT_EQ(trouble_of(pending).value().detail, "no cpu");
}

TEST(PodTroubles, TheWorstIsChosenFromInitContainersToo) {
  const Json pod = live("v1 Pod",
                        "status: {containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}], "
                        "initContainerStatuses: [{name: b, state: {waiting: {reason: CrashLoopBackOff}}}]}");
  EXPECT_EQ(trouble_of(pod).value().container, "b");
}

Json owned_pod(std::string_view owner, std::string_view more = "") {
  return live("v1 Pod", format("metadata: {{ownerReferences: [{{uid: {}}}], {}}}", owner, more));
}

TEST(CurrentPods, OfADeploymentBelongToItsLatestReplicaSet) {
  const auto revision = [](std::string_view uid, int number) {
    return live("apps/v1 ReplicaSet", format("metadata: {{uid: {}, ownerReferences: [{{uid: d}}], "
                                             "annotations: {{deployment.kubernetes.io/revision: '{}'}}}}",
                                             uid, number));
  };
  const std::vector<Json> sets{revision("old", 1), revision("new", 2)};
  Json deployment =
      live("apps/v1 Deployment",
           "metadata: {uid: d, annotations: {deployment.kubernetes.io/revision: '2'}}, " + observed("", ""));
  EXPECT_TRUE(is_current(owned_pod("new"), deployment, sets));
  EXPECT_FALSE(is_current(owned_pod("old"), deployment, sets));
  EXPECT_FALSE(is_current(owned_pod("new", "deletionTimestamp: now"), deployment, sets));
  make_at(deployment, "metadata.generation") = 3;
  EXPECT_FALSE(is_current(owned_pod("new"), deployment, sets));
}

TEST(CurrentPods, OfOtherWorkloadsCarryTheLatestRevision) {
  const Json stateful =
      live("apps/v1 StatefulSet", "metadata: {uid: s}, " + observed("", "updateRevision: b"));
  EXPECT_TRUE(is_current(owned_pod("s", "labels: {controller-revision-hash: b}"), stateful, {}));
  EXPECT_FALSE(is_current(owned_pod("s", "labels: {controller-revision-hash: a}"), stateful, {}));
  const Json daemon =
      live("apps/v1 DaemonSet",
           "metadata: {uid: d, annotations: {deprecated.daemonset.template.generation: '2'}}");
  EXPECT_TRUE(is_current(owned_pod("d", "labels: {pod-template-generation: '2'}"), daemon, {}));
  EXPECT_FALSE(is_current(owned_pod("d", "labels: {pod-template-generation: '1'}"), daemon, {}));
  const Json job = live("batch/v1 Job", "metadata: {uid: j}");
  EXPECT_TRUE(is_current(owned_pod("j"), job, {}));
  EXPECT_FALSE(is_current(owned_pod("earlier"), job, {}));
}

}  // namespace
}  // namespace keelson::health::verdicts
