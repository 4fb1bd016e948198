#include <algorithm>
#include <csignal>
#include <tuple>

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "e2e/harness.hpp"
#include "kube/connect.hpp"
#include "os/host.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;

class SandboxTest : public Test {
 protected:
  // `script` is the inside of a YAML map, in which @ stands for the annotations' prefix.
  void put_pod(std::string_view name, std::string_view script = {}, std::string_view spec = {}) {
    std::string annotations;
    for (const char c : script) annotations += c == '@' ? "sandbox.keelson.dev/" : std::string(1, c);
    put(
        format("---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {0}, labels: {{app: {0}}}, annotations: "
               "{{{1}}}}},"
               " spec: {{containers: [{{name: main, image: 'example.com/app:1'}}], {2}}}}}",
               name, annotations, spec));
  }

  void put_backend_service() {
    put("{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {selector: {app: hook}, ports: "
        "[{port: 443}]}}");
  }

  void put_webhook(std::string_view kind, std::string_view client = "service: {namespace: $NS, name: hook}") {
    put(format(R"(
apiVersion: admissionregistration.k8s.io/v1
kind: {}WebhookConfiguration
metadata: {{name: $NS}}
webhooks:
- name: hook.$GROUP
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {{{}}}
  namespaceSelector: {{matchLabels: {{kubernetes.io/metadata.name: $NS}}}}
  rules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}}]
)",
               kind, client));
  }

  // Waits until creating a ConfigMap gives this text, in the object or in the refusal.
  void await_admission(std::string_view text) {
    const Json probe = JsonObject{{"metadata", JsonObject{{"name", "probe"}, {"namespace", ns()}}}};
    const cluster::Request request{.method = "POST",
                                   .path = expand("/api/v1/namespaces/$NS/configmaps"),
                                   .body = to_json(probe),
                                   .query = {{"dryRun", "All"}}};
    eventually(text, [&] {
      const auto response = api().cluster().send(request);
      return response && contains(response->body, text);
    });
  }

  Json await_container(std::string_view pod, std::string_view path, std::string_view value,
                       const char* list = "status.containerStatuses") {
    const Json found = await("Pod", pod, [&](const Json& live) {
      return !items_at(live, list).empty() && text_at(items_at(live, list)[0], path) == value;
    });
    return items_at(found, list)[0];
  }

  Json await_phase(std::string_view kind, std::string_view name, std::string_view phase) {
    return await(kind, name, [&](const Json& live) { return text_at(live, "status.phase") == phase; });
  }
};

TEST_F(SandboxTest, WorkloadsBecomeReadyAndGo) {
  for (const char* kind : {"Deployment", "StatefulSet", "DaemonSet"}) {
    put(format(R"(
apiVersion: apps/v1
kind: {0}
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: {0}}}}}
  template: {{metadata: {{labels: {{app: {0}}}}}, spec: {{containers: [{{name: main, image: web}}]}}}}
)",
               kind));
    await(kind, "web", [](const Json& live) {
      return integer_at(live, "status.readyReplicas") == 1 || integer_at(live, "status.numberReady") == 1;
    });
    const std::string pod = string_at(list("Pod", format("app={}", kind)).at(0), "metadata.name");
    remove(kind, "web");
    await_gone("Pod", pod);
  }
  put("{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: "
      "Never, containers: [{name: main, image: job}]}}}}");
  EXPECT_EQ(integer_at(await_condition("Job", "once", "Complete"), "status.succeeded"), 1);
}

TEST_F(SandboxTest, CrashLoopHasExitCodeLogsAndEvent) {
  put_pod("web", R"(@behavior: crash-loop, @exit-code: "3", @logs: "one\ntwo\nthree", @restart-delay: 50ms)");
  const Json container = await_container("web", "state.waiting.reason", "CrashLoopBackOff");
  EXPECT_EQ(integer_at(container, "lastState.terminated.exitCode"), 3);
  EXPECT_THAT(string_at(container, "imageID"), HasSubstr("example.com/app@sha256:"));
  EXPECT_EQ(kubectl({"logs", "web", "--previous", "--tail=2"}).text(), "two\nthree\n");
  EXPECT_EQ(text_at(list("Event").at(0), "reason"), "BackOff");
}

TEST_F(SandboxTest, PodsFollowTheirScripts) {
  put_pod("pull", "@behavior: pull-failure, @restart-delay: 0s");
  put_pod("fail", "@behavior: fail, @exit-code: '7'", "restartPolicy: Never");
  put_pod("big", "@behavior: unschedulable");
  put_pod("flaky", "@behavior: crash-loop, @crashes: '2', @restart-delay: 0s");
  put_pod("init", "@behavior: crash-loop, @container: setup",
          "initContainers: [{name: setup, image: setup}]");
  put_pod("typo", "@behaviour: fail");

  await_container("pull", "state.waiting.reason", "ImagePullBackOff");
  EXPECT_EQ(
      integer_at(await_container("fail", "state.terminated.reason", "Error"), "state.terminated.exitCode"),
      7);
  await("Pod", "big",
        [](const Json& pod) { return text_at(condition(pod, "PodScheduled"), "reason") == "Unschedulable"; });
  EXPECT_EQ(integer_at(items_at(await_condition("Pod", "flaky", "Ready"), "status.containerStatuses").at(0),
                       "restartCount"),
            2);
  await_container("init", "state.waiting.reason", "CrashLoopBackOff", "status.initContainerStatuses");
  EXPECT_THAT(string_at(await_container("typo", "state.waiting.reason", "CreateContainerConfigError"),
                        "state.waiting.message"),
              HasSubstr("sandbox.keelson.dev/behaviour"));
}

TEST_F(SandboxTest, EditingTheScriptReleasesAPod) {
  put_pod("web", "@behavior: never-ready, @stop-delay: 1h");
  EXPECT_EQ(text_at(condition(await_phase("Pod", "web", "Running"), "Ready"), "status"), "False");
  put_pod("web", "@stop-delay: 1h");
  await_condition("Pod", "web", "Ready");
  remove("Pod", "web");
  EXPECT_TRUE(is_terminating(get("Pod", "web")));
  put_pod("web");
  await_gone("Pod", "web");
}

TEST_F(SandboxTest, OnlyStrictMountsHoldAPodBack) {
  const std::string_view volume = "volumes: [{name: keys, secret: {secretName: keys}}]";
  put_pod("lax", "", volume);
  put_pod("strict", "@strict-mounts: 'true'", volume);
  await_condition("Pod", "lax", "Ready");
  await_container("strict", "state.waiting.reason", "ContainerCreating");
  EXPECT_THAT(string_at(list("Event").at(0), "message"), HasSubstr("secret \"keys\" not found"));
  put("{apiVersion: v1, kind: Secret, metadata: {name: keys}}");
  await_condition("Pod", "strict", "Ready");
}

TEST_F(SandboxTest, WebhookAnswersOnlyWhileItsPodIsReady) {
  put_backend_service();
  put_webhook("Mutating");
  await_admission("no ready Pod serves this address");
  put_pod("hook", "@webhook-label: seen=yes");
  await_admission(R"("seen":"yes")");
  put_pod("hook", "@webhook-deny: not today");
  await_admission("denied the request: not today");
  remove("Pod", "hook");
  await_admission("failed calling webhook");
}

TEST_F(SandboxTest, ApiServerDialsNothingItself) {
  // Something does listen there, so only the sandbox can be the one that refuses.
  put_webhook("Validating", format("url: '{}'", sandbox().server()));
  await_admission("no ready Pod serves this address");
}

TEST_F(SandboxTest, BackendServesTheCertificateThatItMounts) {
  const sandbox::KeyPair authority = sandbox::make_authority("the chart's own");
  const sandbox::KeyPair pair =
      sandbox::issue_certificate(authority, {.name = "hook", .hosts = {expand("hook.$NS.svc")}});
  const std::string bundle = base64_encode(authority.certificate);
  put(format("{{apiVersion: v1, kind: Secret, metadata: {{name: tls}}, data: {{tls.crt: {}, tls.key: {}}}}}",
             base64_encode(pair.certificate), base64_encode(pair.key)));
  put_backend_service();
  put_webhook("Validating", "service: {namespace: $NS, name: hook}, caBundle: " + bundle);
  put_pod("hook", "@webhook-deny: reached", "volumes: [{name: tls, secret: {secretName: tls}}]");
  await_admission("denied the request: reached");
  EXPECT_EQ(text_at(items_at(get("ValidatingWebhookConfiguration", "$NS"), "webhooks").at(0),
                    "clientConfig.caBundle"),
            bundle);
}

TEST_F(SandboxTest, BackendFollowsARotationThatBeginsWithTheCaBundle) {
  const auto put_secret = [&](const sandbox::KeyPair& authority) {
    const sandbox::KeyPair pair =
        sandbox::issue_certificate(authority, {.name = "hook", .hosts = {expand("hook.$NS.svc")}});
    put(format(
        "{{apiVersion: v1, kind: Secret, metadata: {{name: tls}}, data: {{tls.crt: {}, tls.key: {}}}}}",
        base64_encode(pair.certificate), base64_encode(pair.key)));
  };
  const auto put_trusting = [&](const sandbox::KeyPair& authority) {
    put_webhook("Validating",
                "service: {namespace: $NS, name: hook}, caBundle: " + base64_encode(authority.certificate));
  };
  const sandbox::KeyPair first = sandbox::make_authority("first"), second = sandbox::make_authority("second");
  put_secret(first);
  put_backend_service();
  put_trusting(first);
  put_pod("hook", "@webhook-deny: reached", "volumes: [{name: tls, secret: {secretName: tls}}]");
  await_admission("denied the request: reached");

  put_trusting(second);
  await_admission("unknown authority");
  put_secret(second);
  await_admission("denied the request: reached");
  EXPECT_EQ(text_at(items_at(get("ValidatingWebhookConfiguration", "$NS"), "webhooks").at(0),
                    "clientConfig.caBundle"),
            base64_encode(second.certificate));
}

TEST_F(SandboxTest, BackendConvertsAndAggregates) {
  put_backend_service();
  put_pod("hook");
  await_condition("Pod", "hook", "Ready");
  put(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$GROUP}
spec:
  group: $GROUP
  names: {kind: Widget, plural: widgets}
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: $NS, name: hook}}}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
---
{apiVersion: $GROUP/v1, kind: Widget, metadata: {name: w}}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.metrics.$GROUP}
spec: {group: metrics.$GROUP, version: v1, groupPriorityMinimum: 9, versionPriority: 9,
    service: {namespace: $NS, name: hook}}
)");
  eventually("a conversion",
             [&] { return api().get_path(expand("/apis/$GROUP/v2/namespaces/$NS/widgets/w")).has_value(); });
  await_condition("APIService", "v1.metrics.$GROUP", "Available");
  eventually("the aggregated API",
             [&] { return api().get_path(expand("/apis/metrics.$GROUP/v1")).has_value(); });
  remove("APIService", "v1.metrics.$GROUP");
}

TEST_F(SandboxTest, ClaimsBindAndLoadBalancersGetAnAddress) {
  put(R"(
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $NS}, provisioner: $GROUP/disk,
    volumeBindingMode: WaitForFirstConsumer}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: late}
spec: {storageClassName: $NS, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: prompt}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
{apiVersion: v1, kind: Service, metadata: {name: front}, spec: {type: LoadBalancer, ports: [{port: 80}]}}
)");
  const std::string volume =
      string_at(await_phase("PersistentVolumeClaim", "prompt", "Bound"), "spec.volumeName");
  remove("PersistentVolumeClaim", "prompt");
  await_gone("PersistentVolume", volume);

  EXPECT_EQ(text_at(get("PersistentVolumeClaim", "late"), "status.phase"), "Pending");
  put_pod("db", "", "volumes: [{name: data, persistentVolumeClaim: {claimName: late}}]");
  await_phase("PersistentVolumeClaim", "late", "Bound");
  await("Service", "front",
        [](const Json& live) { return !items_at(live, "status.loadBalancer.ingress").empty(); });
}

TEST_F(SandboxTest, PodWaitsForTheSecretOfItsCertificate) {
  use_fresh_sandbox({.issued_secrets = {{"", "Secret", ns(), "tls"}}});
  put_pod("web", "", "volumes: [{name: tls, secret: {secretName: tls}}]");
  await_container("web", "state.waiting.reason", "ContainerCreating");
  put(R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: certificates.cert-manager.io}
spec:
  group: cert-manager.io
  names: {kind: Certificate, plural: certificates}
  scope: Namespaced
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
---
{apiVersion: cert-manager.io/v1, kind: Certificate, metadata: {name: web}, spec: {secretName: tls,
    dnsNames: [web.test]}}
)");
  await_condition("Certificate.cert-manager.io", "web", "Ready");
  await_condition("Pod", "web", "Ready");
  const Json data = at(get("Secret", "tls"), "data");
  const auto decoded = [&](std::string_view key) {
    return base64_decode(text_at(member(data, key))).value_or("");
  };
  EXPECT_TRUE(sandbox::can_serve({decoded("tls.crt"), decoded("tls.key")}, "web.test"));
}

TEST_F(SandboxTest, AuditLogShowsTheClientsWritesAlone) {
  put("{apiVersion: v1, kind: ConfigMap, metadata: {name: by-the-test}}");
  const auto as_admin = [&](const char* name, const char* dry_run) {
    return kubectl({"--kubeconfig", kubeconfig(), "create", "configmap", name, dry_run});
  };
  EXPECT_TRUE(succeeded(as_admin("pretend", "--dry-run=server")));
  EXPECT_TRUE(succeeded(as_admin("real", "--dry-run=none")));
  eventually("the log to name the object", [&] { return writes() == Words{"create configmaps/real"}; });
  mark();
  EXPECT_THAT(writes(), testing::IsEmpty());
}

TEST_F(SandboxTest, UsersAndFaults) {
  use_fresh_sandbox({.faulty_network = true, .users = {{"tenant", {"tenants", "others"}}}});
  for (const std::string config :
       {sandbox().kubeconfig("tenant"), *sandbox().write_kubeconfig({"tenant", {"tenants"}})}) {
    EXPECT_THAT(kubectl({"--kubeconfig", config, "get", "secrets"}).err,
                HasSubstr("User \"tenant\" cannot list"));
  }

  const auto client = kube::connect(runtime(), sandbox().connection());
  for (const bool silently : {false, true}) {
    Latch watching{loop()};
    cluster::Exchange ended;
    TaskGroup watch{loop()};
    watch.spawn([&] {
      ended = client->cluster->stream(
          {.path = "/api/v1/nodes", .query = {{"watch", "true"}, {"resourceVersion", "0"}}},
          [&](std::string_view) {
            watching.set();
            return true;
          });
    });
    watching.wait();
    ASSERT_TRUE(silently ? sandbox().stall_connections() : sandbox().cut_connections());
    if (silently) {
      EXPECT_TRUE(succeeded(kubectl({"get", "nodes"})));
      EXPECT_FALSE(within(loop(), 200ms, [&] { std::ignore = client->cluster->send({.path = "/version"}); }));
      EXPECT_EQ(watch.size(), 1U);
      ASSERT_TRUE(sandbox().cut_connections());
    }
    watch.join();
    EXPECT_FALSE(ended);
  }

  ASSERT_TRUE(sandbox().restart_api_server());
  put_pod("after");
  await_condition("Pod", "after", "Ready");
}

class SandboxCommand : public Test {
 protected:
  SandboxCommand() { environment = {{"KUBECONFIG", "/dev/null"}, {"TMPDIR", folder()}}; }

  Words sandbox_line(const Words& rest) const {
    Words words{"sandbox", "--kube-version", version};
    words.insert(words.end(), rest.begin(), rest.end());
    return words;
  }

  static std::vector<int> children_of(int pid) {
    std::vector<int> children;
    for (const auto& entry : std::filesystem::directory_iterator{"/proc"}) {
      const std::string status = os::read_file(entry.path() / "status").value_or("");
      if (between(status, "PPid:\t", "\n") == std::to_string(pid))
        children.push_back(std::stoi(entry.path().filename()));
    }
    return children;
  }

  std::string version = os::environment("KEELSON_TEST_KUBE_VERSION").value_or("");
};

TEST_F(SandboxCommand, RunsACommandAndLeavesNothingEvenAfterSigkill) {
  Running killed = start_keelson(sandbox_line({}));
  EXPECT_THAT(killed.await_output("export KUBECONFIG=").err, HasSubstr("runs no images"));
  const std::vector<int> children = children_of(killed.pid());
  EXPECT_EQ(children.size(), 3U);
  killed.signal(SIGKILL);
  eventually("the control plane to die",
             [&] { return std::none_of(children.begin(), children.end(), os::is_process_alive); });
  EXPECT_FALSE(is_empty(folder()));

  const Ran ran =
      keelson(sandbox_line({"--latency", "5ms", "--", "sh", "-c", "kubectl get nodes -o name; exit 42"}));
  EXPECT_EQ(ran.code, 42) << ran;
  EXPECT_EQ(ran.out, "node/sandbox\n");
  EXPECT_TRUE(is_empty(folder()));
}

TEST_F(SandboxCommand, PassesSignalsOnToItsCommand) {
  Running running = start_keelson(sandbox_line({"--", "sh", "-c", "echo started; exec sleep 600"}));
  running.await_output("started");
  running.signal(SIGTERM);
  EXPECT_EQ(running.wait().code, 128 + SIGTERM);
  EXPECT_TRUE(is_empty(folder()));
}

TEST_F(SandboxCommand, DemoShowsKubectlFailAndKeelsonSucceed) {
  environment["PATH"] =
      format("{}:{}", os::Path{keelson_path()}.parent_path().string(), os::environment("PATH").value_or(""));
  const Ran ran = run(KEELSON_SOURCE_DIR "/examples/demo/run", {"--kube-version", version});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_THAT(ran.err, HasSubstr("no matches for kind \"Berth\""));
  EXPECT_THAT(ran.out, HasSubstr("berth.harbour.example.com/north-quay created"));
}

TEST_F(SandboxCommand, SaysWhyItCannotStart) {
  EXPECT_EQ(keelson({"sandbox", "--kube-version", "../latest"}).code, 2);

  environment["KEELSON_SANDBOX_BIN"] = folder() / "bin";
  EXPECT_THAT(keelson({"sandbox"}).err, HasSubstr("lacks a working control plane"));

  file("bin/kube-apiserver", "#!/bin/sh\necho Kubernetes v1.34.0\n", os::Access::Program);
  file("bin/kube-controller-manager", "#!/bin/sh\n", os::Access::Program);
  file("bin/etcd", "#!/bin/sh\necho \"$3\" >>\"$TMPDIR/tried\"\necho bind: address already in use\nexit 1\n",
       os::Access::Program);
  const Ran ran = keelson({"sandbox"});
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err,
              testing::AllOf(HasSubstr("etcd exited with status 1"), HasSubstr("address already in use")));
  const std::string tried = os::read_file(folder() / "tried").value_or("");
  const auto attempts = split(trim(tried), '\n');
  ASSERT_EQ(attempts.size(), 3U);
  EXPECT_NE(attempts[0], attempts[1]);
}

}  // namespace
}  // namespace keelson::e2e
