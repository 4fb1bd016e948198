#include <csignal>

#include "base/encoding.hpp"
#include "e2e/harness.hpp"
#include "e2e/manifests.hpp"
#include "manifest/managed_fields.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Apply : public Test {
 protected:
  Ran apply(std::string_view yaml, Words flags = {}) {
    flags.insert(flags.begin(), {"apply", "-f", file("bundle.yaml", yaml)});
    return keelson(flags);
  }

  // `script` is the inside of a YAML map, in which @ stands for the prefix of the sandbox's annotations.
  static std::string workload(std::string_view name, std::string_view script = {},
                              std::string_view spec = {}) {
    std::string annotations;
    for (const char c : script) annotations += c == '@' ? "sandbox.keelson.dev/" : std::string(1, c);
    return format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {0}}}
spec:
  selector: {{matchLabels: {{app: {0}}}}}
  template:
    metadata: {{labels: {{app: {0}}}, annotations: {{{1}}}}}
    spec: {{containers: [{{name: main, image: "example.com/{0}:1"}}]}}
  {2}
)",
                  name, annotations, spec);
  }

  static std::string settings(std::string_view data, std::string_view name = "settings") {
    return format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {{{}}}}}\n", name,
                  data);
  }

  static std::string guard(std::string_view resources, std::string_view script = {}) {
    return workload("hook", script) + format(R"(---
apiVersion: v1
kind: Service
metadata: {{name: hook}}
spec: {{selector: {{app: hook}}, ports: [{{port: 443}}]}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {{name: $NS}}
webhooks:
- name: hook.$GROUP
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{service: {{namespace: $NS, name: hook}}}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
  rules: [{{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [{}]}}]
)",
                                             resources);
  }

  static inline const std::string kLanternCrd = "---\n" + crd_with_spec("Lantern", "watts: {type: integer}");
  static constexpr const char* kLantern =
      "---\n{apiVersion: $GROUP/v1, kind: Lantern, metadata: {name: first}, spec: {watts: 40}}\n";
};

TEST_F(Apply, AnInstanceWaitsForItsCrdAndItsWebhook) {
  const Ran ran =
      apply(kLantern + guard("lanterns", "@start-delay: 300ms, @webhook-label: seen=yes") + kLanternCrd);

  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(label(get("Lantern.$GROUP", "first"), "seen"), "yes");
  EXPECT_THAT(ran.out, HasSubstr(expand("lantern.$GROUP/first created\n")));
  EXPECT_THAT(ran.err, HasSubstr("1 object not verified"));
}

TEST_F(Apply, SaysWhatBecameOfEachObjectWithoutARecord) {
  ASSERT_TRUE(succeeded(apply(settings("a: x", "same") + settings("a: x", "changed"))));

  const Ran ran = apply(settings("a: x", "same") + settings("a: z", "changed") + settings("a: x", "new"));

  EXPECT_THAT(split(trim(ran.out), '\n'),
              testing::UnorderedElementsAre("configmap/same unchanged", "configmap/changed configured",
                                            "configmap/new created"));
  EXPECT_THAT(list("Secret"), IsEmpty());
}

TEST_F(Apply, ReadsStandardInputAndStreamsJson) {
  const Ran ran = keelson({"apply", "-f", "-", "-o", "json"}, settings("a: x"));

  ASSERT_TRUE(succeeded(ran));
  const Json outcome = *parse_json(split(trim(ran.out), '\n').back());
  EXPECT_EQ(text_at(outcome, "type"), "outcome");
  EXPECT_EQ(integer_at(outcome, "actions.created"), 1);
}

TEST_F(Apply, BadInputGetsEveryProblemAtOnceAndNothingIsWritten) {
  const Ran ran =
      apply(settings("a: x") + settings("a: z") + "---\nkind: a: b\n---\n{apiVersion: v1, kind: Secret}\n");

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("defined twice"), HasSubstr("bundle.yaml:4"),
                             HasSubstr("bundle.yaml:6"), HasSubstr("bundle.yaml:8")));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apply, MissingKindsAndNamespacesAreRefusedBeforeAnyWrite) {
  const Ran ran =
      apply(settings("a: x") + kLantern +
            "---\n{apiVersion: v1, kind: Secret, metadata: {name: lost, namespace: $NS-nowhere}}\n");

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr("missing-kind"), HasSubstr("Lantern"), HasSubstr("missing-namespace")));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Apply, ARefusalIsReportedOnceWithWhatItBlockedWhileTheRestGoesOn) {
  std::string crd = kLanternCrd;
  crd.replace(crd.find("type: integer"), 13, "type: wattage");

  const Ran ran = apply(crd + kLantern + settings("a: x"));

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("bundle.yaml:2"), HasSubstr("Unsupported value: \"wattage\""),
                             HasSubstr(expand("Lantern $NS/first"))));
  EXPECT_EQ(ran.err.find("error["), ran.err.rfind("error["));
  EXPECT_TRUE(exists("ConfigMap", "settings"));
}

TEST_F(Apply, ACrashLoopIsExplainedWithoutTheSecretInItsLog) {
  const Ran ran = apply(
      workload(
          "web",
          "@behavior: crash-loop, @exit-code: '7', @restart-delay: 300ms, @logs: 'bad login hunter2-xyz'") +
      "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2-xyz}}\n");

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr("container main"), HasSubstr("example.com/web:1"), HasSubstr("sha256:"),
                    HasSubstr("exit code 7"), HasSubstr("bad login ***"), Not(HasSubstr("hunter2"))));
}

TEST_F(Apply, ALogCannotPrintASecretThatSomeoneElseGaveThePod) {
  put("{apiVersion: v1, kind: Secret, metadata: {name: theirs}, stringData: {password: hunter2-xyz}}");

  const Ran ran = apply(R"(
apiVersion: v1
kind: Pod
metadata:
  name: once
  annotations: {sandbox.keelson.dev/behavior: fail, sandbox.keelson.dev/logs: bad login hunter2-xyz}
spec:
  restartPolicy: Never
  containers: [{name: main, image: example.com/once, envFrom: [{secretRef: {name: theirs}}]}]
)");

  EXPECT_THAT(ran.text(), AllOf(HasSubstr("bad login ***"), Not(HasSubstr("hunter2"))));
}

TEST_F(Apply, ARelaxedPolicyAdmitsWhatTheSameRunAdds) {
  if (!contains(kubectl({"api-resources", "-o", "name"}).out, "validatingadmissionpolicies")) {
    GTEST_SKIP() << "this release has no admission policies";
  }
  const auto policy = [](int most_keys) {
    return format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: $NS}}
spec:
  matchConstraints:
    namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
    resourceRules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
  validations: [{{expression: "size(object.data) <= {}"}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {{name: $NS}}
spec: {{policyName: $NS, validationActions: [Deny]}}
)",
                  most_keys);
  };
  ASSERT_THAT(apply(policy(1) + settings("a: x, b: x")).err, HasSubstr("denied request"));

  EXPECT_TRUE(succeeded(apply(policy(2) + settings("a: x, b: x"))));
}

TEST_F(Apply, RestartsDuringASuccessfulInstallAreReported) {
  const Ran ran = apply(workload("web", "@behavior: crash-loop, @crashes: '2', @restart-delay: 300ms"));

  ASSERT_TRUE(succeeded(ran));
  EXPECT_THAT(ran.err, HasSubstr("restarted 2 times"));
}

TEST_F(Apply, ASecretThatAWebhookEchoesIsMasked) {
  put(guard("secrets", format("@webhook-deny: 'weak: hunter2-xyz, {}'", base64_encode("hunter2-xyz"))));
  eventually("the webhook refuses", [&] {
    return contains(kubectl({"create", "secret", "generic", "probe", "--dry-run=server"}).err, "weak");
  });

  const Ran ran =
      apply("{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {password: hunter2-xyz}}",
            {"-o", "json"});

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.text(), AllOf(HasSubstr("weak: ***, ***"), Not(HasSubstr("hunter2"))));
}

TEST_F(Apply, ATimeoutSaysWhatWasAwaitedAndWhy) {
  const Ran ran = apply(workload("web", "@behavior: unschedulable"), {"--timeout", "3s"});

  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err,
              AllOf(HasSubstr(expand("timed out after 3s waiting for Deployment $NS/web to be ready")),
                    HasSubstr("event FailedScheduling")));
}

TEST_F(Apply, AnInterruptSaysWhatIsDone) {
  Running running = start_keelson(
      {"apply", "-f", file("bundle.yaml", settings("a: x") + workload("web", "@behavior: never-ready"))});
  running.await_output("configmap/settings created");
  await_any("Pod", "app=web", [](const Json& pod) { return text_at(pod, "status.phase") == "Running"; });

  running.signal(SIGINT);

  const Ran ran = running.wait();
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("interrupted"), HasSubstr("1 of 2 objects done"),
                             HasSubstr(expand("Deployment $NS/web"))));
}

TEST_F(Apply, WinsAConflictAndSaysSoUnlessToldToRefuse) {
  put(settings("a: theirs"), "a-controller");

  const Ran refused = apply(settings("a: ours"), {"--force-conflicts=false"});
  EXPECT_EQ(refused.code, 1);
  EXPECT_EQ(text_at(get("ConfigMap", "settings"), "data.a"), "theirs");

  const Ran forced = apply(settings("a: ours"));
  EXPECT_THAT(forced.err, HasSubstr("data.a (from a-controller)"));
  EXPECT_EQ(text_at(get("ConfigMap", "settings"), "data.a"), "ours");
}

TEST_F(Apply, AnIgnoredFieldIsSetOnlyAtCreation) {
  const Words flags{"--ignore-field", "configmap/settings:data.a"};
  ASSERT_TRUE(succeeded(apply(settings("a: first, b: first"), flags)));
  patch("ConfigMap", "settings", "{data: {a: edited}}");

  ASSERT_TRUE(succeeded(apply(settings("a: second, b: second"), flags)));

  EXPECT_EQ(to_canonical_json(at(get("ConfigMap", "settings"), "data")), R"({"a":"edited","b":"second"})");
}

TEST_F(Apply, AMistypedInstanceStopsTheRunBeforeItsCrdIsWritten) {
  const auto bundle = [](std::string_view size) {
    return crd_with_spec("Widget", "size: {type: integer}") +
           format("---\n{{apiVersion: $GROUP/v1, kind: Widget, metadata: {{name: w}}, spec: {{size: {}}}}}",
                  size);
  };
  EXPECT_THAT(apply(bundle("large")).err, HasSubstr("spec.size must be an integer"));
  EXPECT_THAT(writes(), IsEmpty());
  EXPECT_TRUE(succeeded(apply(bundle("null"))));
}

TEST_F(Apply, HandingReplicasToAnAutoscalerDoesNotResetThem) {
  const std::string autoscaler = R"(---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
)";
  ASSERT_TRUE(succeeded(apply(workload("web", "", "replicas: 3"))));

  ASSERT_TRUE(succeeded(apply(workload("web") + autoscaler)));
  EXPECT_EQ(integer_at(get("Deployment", "web"), "spec.replicas"), 3);

  ASSERT_TRUE(succeeded(kubectl({"scale", "deployment/web", "--replicas=4"})));
  ASSERT_TRUE(succeeded(apply(workload("web", "", "replicas: 2"))));
  EXPECT_EQ(integer_at(get("Deployment", "web"), "spec.replicas"), 4);
}

TEST_F(Apply, ADeadWebhookThatBlocksItsOwnRepairNamesTheFlagThatGetsPastIt) {
  put(guard("deployments", "@behavior: pull-failure"), "kubectl");
  eventually("the webhook is in force", [&] {
    return contains(kubectl({"create", "deployment", "probe", "--image=a", "--dry-run=server"}).err,
                    "failed calling");
  });

  const Ran blocked = apply(guard("deployments"));
  EXPECT_EQ(blocked.code, 1);
  EXPECT_THAT(blocked.err, HasSubstr(expand("--suspend-webhook $NS")));

  ASSERT_TRUE(succeeded(apply(guard("deployments"), {"--suspend-webhook", "$NS"})));
  const Json configuration = get("MutatingWebhookConfiguration", "$NS");
  EXPECT_EQ(text_at(items_at(configuration, "webhooks").at(0), "failurePolicy"), "Fail");
  EXPECT_THAT(members_at(configuration, "metadata.annotations"), IsEmpty());
}

TEST_F(Apply, AnExpectedKindIsWaitedFor) {
  Running running =
      start_keelson({"apply", "-f", file("bundle.yaml", kLantern), "--expect-crds", "$GROUP", "-o", "json"});
  running.await_output("is not served yet");

  put(kLanternCrd);

  EXPECT_TRUE(succeeded(running.wait()));
  EXPECT_TRUE(exists("Lantern.$GROUP", "first"));
}

TEST_F(Apply, FieldsThatClientSideApplyLeftBecomeOurs) {
  ASSERT_TRUE(succeeded(kubectl({"apply", "-f", "-"}, settings("kept: x, dropped: x"))));

  ASSERT_TRUE(succeeded(apply(settings("kept: z"))));

  const Json live = get("ConfigMap", "settings");
  EXPECT_EQ(to_json(at(live, "data")), R"({"kept":"z"})");
  EXPECT_THAT(owners_of(live, {"f:data"}), testing::ElementsAre("keelson"));
}

}  // namespace
}  // namespace keelson::e2e
