#include "e2e/app_fixture.hpp"

namespace keelson::e2e {
namespace {

using testing::IsEmpty;

class Obstacles : public AppFixture {
 protected:
  static std::string service(std::string_view name, std::string_view spec) {
    return format("---\n{{apiVersion: v1, kind: Service, metadata: {{name: {}}}, spec: {{{}}}}}\n", name,
                  spec);
  }

  void limit(std::string_view name, std::string_view hard) {
    put(format("{{apiVersion: v1, kind: ResourceQuota, metadata: {{name: {}}}, spec: {{hard: {{{}}}}}}}",
               name, hard));
    await("ResourceQuota", name, [](const Json& quota) { return !at(quota, "status.used").is_null(); });
  }

  std::int64_t node_port_of(std::string_view name) {
    return integer_at(items_at(get("Service", name), "spec.ports").at(0), "nodePort").value();
  }
};

TEST_F(Obstacles, AnImmutableFieldStopsTheRunBeforeAnyWrite) {
  ASSERT_TRUE(succeeded(
      apply(config("a") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, type: one}\n")));
  mark();
  EXPECT_THAT(
      apply(config("a", "2") + "---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, type: two}\n"),
      fails_saying("immutable-field"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Obstacles, AnInvalidNewObjectStopsAnUpgradeBeforeAnyWrite) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  mark();
  EXPECT_THAT(apply(config("a", "2") + service("web", "ports: [{port: 70000}]")),
              fails_saying("invalid-object"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Obstacles, ARenamedServiceGetsItsPortUnlessItHasAnotherFault) {
  ASSERT_TRUE(succeeded(apply(service("web", "type: NodePort, ports: [{port: 80}]"))));
  const auto port = node_port_of("web");
  const std::string spec = format("type: NodePort, ports: [{{port: 80, nodePort: {}}}]", port);
  EXPECT_EQ(apply(service("front", spec + ", sessionAffinity: Sticky")).code, 1);
  EXPECT_TRUE(exists("Service", "web"));
  ASSERT_TRUE(succeeded(apply(service("front", spec))));
  EXPECT_FALSE(exists("Service", "web"));
}

TEST_F(Obstacles, AServiceStaysIfAnotherHoldsASecondPortOfItsSuccessor) {
  put(service("theirs", "type: NodePort, ports: [{port: 80}]"));
  ASSERT_TRUE(succeeded(apply(service("web", "type: NodePort, ports: [{port: 80}]"))));
  const std::string spec = format(
      "type: NodePort, ports: [{{name: a, port: 80, nodePort: {}}}, {{name: b, port: 81, nodePort: {}}}]",
      node_port_of("web"), node_port_of("theirs"));
  EXPECT_THAT(apply(service("front", spec)), fails_saying("already allocated"));
  EXPECT_TRUE(exists("Service", "web"));
}

TEST_F(Obstacles, ServicesMakeRoomOnlyIfEveryQuotaIsThenMet) {
  constexpr std::string_view kPlain = "ports: [{port: 80}]";
  ASSERT_TRUE(succeeded(apply(service("a", kPlain) + service("b", kPlain))));
  limit("all", "services: 2");
  limit("public", "services.loadbalancers: 0");
  EXPECT_THAT(apply(service("front", "type: LoadBalancer, ports: [{port: 80}]")),
              fails_saying("exceeded quota"));
  EXPECT_EQ(list("Service").size(), 2U);
  ASSERT_TRUE(succeeded(apply(service("c", kPlain) + service("d", kPlain))));
  EXPECT_TRUE(exists("Service", "c") && exists("Service", "d"));
}

TEST_F(Obstacles, AServiceThatPruningWouldKeepStays) {
  constexpr std::string_view kPlain = "type: NodePort, ports: [{port: 80}]";
  ASSERT_TRUE(succeeded(apply(service("web", kPlain) + claim("data"))));
  patch("PersistentVolumeClaim", "data",
        format("metadata: {{ownerReferences: [{{apiVersion: v1, kind: Service, name: web, uid: {}}}]}}",
               uid_of(get("Service", "web"))));
  const std::string spec = format("type: NodePort, ports: [{{port: 80, nodePort: {}}}]", node_port_of("web"));
  EXPECT_THAT(apply(service("front", spec)), fails_saying("already allocated"));
  EXPECT_TRUE(exists("Service", "web"));
}

TEST_F(Obstacles, MoreTimeIsNotAdvisedWhenTheLastEventIsAWarning) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  const auto wait_after_event = [&](std::string_view type, int second) {
    put(format(R"(
apiVersion: v1
kind: Event
metadata: {{name: e{1}}}
involvedObject: {{kind: ConfigMap, namespace: $NS, name: a, uid: {2}}}
type: {0}
lastTimestamp: '2025-01-01T00:00:0{1}Z')",
               type, second, uid_of(get("ConfigMap", "a"))));
    return apply(config("a"), {"--wait-for=ConfigMap:condition=Read", "--timeout=2s"});
  };
  EXPECT_THAT(wait_after_event("Warning", 1), fails_saying("mend what its last event reports"));
  EXPECT_THAT(wait_after_event("Normal", 2), fails_saying("raise --timeout"));
}

TEST_F(Obstacles, AHeadlessServiceGetsAnAddress) {
  ASSERT_TRUE(succeeded(apply(service("web", "clusterIP: None, ports: [{port: 80}]"))));
  EXPECT_THAT(apply(service("web", "ports: [{port: 80}]"), {"--dry-run=server"}),
              succeeds_saying("replaced"));
  ASSERT_TRUE(succeeded(apply(service("web", "ports: [{port: 80}]"))));
  EXPECT_NE(text_at(get("Service", "web"), "spec.clusterIP"), "None");
}

TEST_F(Obstacles, AStatefulSetGetsPastTheBrokenPodOfAnEarlierRelease) {
  EXPECT_EQ(apply(workload("db", "crash-loop", "StatefulSet")).code, 1);
  EXPECT_THAT(apply(workload("db", "run", "StatefulSet")), succeeds_saying("pod-replaced"));
}

}  // namespace
}  // namespace keelson::e2e
