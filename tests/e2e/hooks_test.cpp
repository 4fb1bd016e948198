#include <csignal>

#include "e2e/charts.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class HookCommands : public ChartFixture {
 protected:
  // `script` says what its Pod does.
  static std::string hook_job(std::string_view name, std::string_view annotations,
                              std::string_view script = "sandbox.keelson.dev/behavior: complete") {
    return format(R"(apiVersion: batch/v1
kind: Job
metadata:
  name: {}
  annotations: {{{}}}
spec:
  backoffLimit: 0
  template:
    metadata:
      annotations: {{{}}}
    spec:
      restartPolicy: Never
      containers: [{{name: main, image: "example.com/job:1"}}]
)",
                  name, annotations, script);
  }
  static std::string held_job(std::string_view name, std::string_view annotations) {
    return hook_job(name, annotations, "sandbox.keelson.dev/behavior: never-ready");
  }
  static std::string documents(const Words& texts) { return join(texts, "---\n"); }

  std::string pod_of(const std::string& job) {
    return string_at(await_any("Pod", "job-name=" + job, [](const Json&) { return true; }), "metadata.name");
  }
  void let_finish(const std::string& pod) {
    patch("Pod", pod, "metadata: {annotations: {sandbox.keelson.dev/behavior: complete}}");
  }

  // The Jobs and ConfigMaps that keelson has applied, and the ConfigMaps that it has deleted.
  Words story() {
    Words told = writes();
    std::erase_if(told, [](const std::string& write) {
      return !write.starts_with("patch jobs/") && !contains(write, " configmaps/");
    });
    told.erase(std::unique(told.begin(), told.end()), told.end());
    mark();
    return told;
  }
};

TEST_F(HookCommands, APostInstallJobMakesTheCertificateThatPodsAndWebhookNeed) {
  const std::string path = chart(
      "widgets",
      {{"templates/crd.yaml", crd_text("Widget")},
       {"templates/widget.yaml", instance_text("Widget")},
       {"templates/webhook.yaml", widget_webhook("tls")},
       {"templates/certgen.yaml",
        held_job("certgen", "helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-succeeded")},
       {"templates/seed.yaml", hook_job("seed", "helm.sh/hook: post-install, helm.sh/hook-weight: '1'")},
       {"templates/tests/ping.yaml", hook_job("ping", "helm.sh/hook: test")}});
  const Words install{"apply", "--chart", path, "--name", "widgets", "--timeout", "90s"};
  Running running = start_keelson(install);

  // The sandbox runs no images, so this does the Job's work.
  const std::string certgen = pod_of("certgen");
  EXPECT_TRUE(exists("MutatingWebhookConfiguration", "$NS"));
  EXPECT_FALSE(exists("Widget.$GROUP", "one"));
  put("{apiVersion: v1, kind: Secret, metadata: {name: tls}, stringData: {key: made}}");
  let_finish(certgen);

  const Ran ran = running.wait();
  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(label(get("Widget.$GROUP", "one"), "seen"), "yes");
  const Words order = writes();
  EXPECT_THAT(order, AllOf(Contains("patch jobs/seed"), Not(Contains("patch jobs/ping"))));
  EXPECT_LT(std::ranges::find(order, "patch widgets/one"), std::ranges::find(order, "patch jobs/seed"));
  EXPECT_FALSE(exists("Job", "certgen"));

  mark();
  ASSERT_TRUE(succeeded(keelson(install)));
  EXPECT_THAT(writes(), IsEmpty());
  ASSERT_TRUE(succeeded(keelson({"delete", "--name", "widgets"})));
  EXPECT_FALSE(exists("Job", "seed"));
}

TEST_F(HookCommands, RunOnInstallUpgradeRollbackAndDelete) {
  const auto apply = [&](std::string_view text) {
    const std::string bundle = documents({note_text(text), hook_job("set-up", "helm.sh/hook: pre-install"),
                                          hook_job("migrate", "helm.sh/hook: 'post-install,pre-upgrade'"),
                                          hook_job("restore", "helm.sh/hook: post-rollback"),
                                          hook_job("back-up", "helm.sh/hook: pre-delete"),
                                          hook_job("sweep", "argocd.argoproj.io/hook: PostDelete")});
    return keelson({"apply", "-f", "-", "--name", "shop", "-n", "$NS-own"}, bundle);
  };
  ASSERT_TRUE(succeeded(apply("one")));
  EXPECT_EQ(story(), (Words{"patch jobs/set-up", "patch configmaps/note", "patch jobs/migrate"}));
  const std::string first_run{uid_of(get("Job", "$NS-own/migrate"))};

  ASSERT_TRUE(succeeded(apply("two")));
  EXPECT_EQ(story(), (Words{"patch jobs/migrate", "patch configmaps/note"}));
  EXPECT_NE(uid_of(get("Job", "$NS-own/migrate")), first_run);

  ASSERT_TRUE(succeeded(keelson({"rollback", "--name", "shop", "-n", "$NS-own"})));
  EXPECT_EQ(story(), (Words{"patch configmaps/note", "patch jobs/restore"}));

  ASSERT_TRUE(succeeded(keelson({"delete", "--name", "shop", "-n", "$NS-own"})));
  EXPECT_EQ(story(), (Words{"patch jobs/back-up", "delete configmaps/note", "patch jobs/sweep"}));
  EXPECT_FALSE(exists("Namespace", "$NS-own"));
}

TEST_F(HookCommands, AFailedHookShowsItsLogAndNoHooksGoesAhead) {
  const std::string bundle =
      documents({note_text("one"),
                 hook_job("migrate", "helm.sh/hook: pre-install",
                          "sandbox.keelson.dev/behavior: fail, sandbox.keelson.dev/logs: no such table")});
  const Ran failed = keelson({"apply", "-f", "-", "--name", "shop"}, bundle);
  EXPECT_EQ(failed.code, 1);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("no such table"), HasSubstr("--no-hooks")));
  EXPECT_FALSE(exists("ConfigMap", "note"));
  mark();
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-", "--name", "shop", "--no-hooks"}, bundle)));
  EXPECT_EQ(story(), Words{"patch configmaps/note"});
}

TEST_F(HookCommands, ADeleteHookCannotPrintTheAppsSecret) {
  const std::string bundle = documents(
      {"{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: hunter2-xyz}}\n",
       hook_job("backup", "helm.sh/hook: pre-delete",
                "sandbox.keelson.dev/behavior: fail, sandbox.keelson.dev/logs: bad login hunter2-xyz")});
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-", "--name", "shop"}, bundle)));

  EXPECT_THAT(keelson({"delete", "--name", "shop"}).text(),
              AllOf(HasSubstr("bad login ***"), Not(HasSubstr("hunter2"))));
}

TEST_F(HookCommands, AKilledInstallStopsItsOldHookAndStartsOver) {
  const Words apply{"apply", "-f", "-", "--name", "shop"};
  Running killed =
      start_keelson(apply, documents({note_text("one"), held_job("set-up", "helm.sh/hook: pre-install")}));
  const std::string old_pod = pod_of("set-up");
  killed.signal(SIGKILL);
  killed.wait();
  mark();
  ASSERT_TRUE(succeeded(
      keelson(apply, documents({note_text("one"), hook_job("set-up", "helm.sh/hook: pre-install")}))));
  EXPECT_EQ(story(), (Words{"patch jobs/set-up", "patch configmaps/note"}));
  EXPECT_FALSE(exists("Pod", old_pod));
}

TEST_F(HookCommands, APodHookMustEndAndGetsTheCrdOfItsBundleFirst) {
  const std::string pod = R"(apiVersion: v1
kind: Pod
metadata:
  name: set-up
  annotations:
    helm.sh/hook: pre-install
    config.kubernetes.io/depends-on: $GROUP/namespaces/$NS/Widget/one
    sandbox.keelson.dev/behavior: run
spec: {restartPolicy: Never, containers: [{name: main, image: "example.com/job:1"}]}
)";
  Running running = start_keelson(
      {"apply", "-f", "-"}, documents({pod, note_text("one"), instance_text("Widget"), crd_text("Widget")}));
  await_condition("Pod", "set-up", "Ready");
  EXPECT_TRUE(exists("Widget.$GROUP", "one"));
  running.await_output("it is still running");
  EXPECT_FALSE(exists("ConfigMap", "note"));
  let_finish("set-up");
  ASSERT_TRUE(succeeded(running.wait()));
  EXPECT_TRUE(exists("ConfigMap", "note"));
}

TEST_F(HookCommands, AMalformedAnnotationNamesItsLineAndNothingIsWritten) {
  file("bundle.yaml",
       documents({note_text("one"), hook_job("job", "kapp.k14s.io/change-rule: upsert after db")}));
  // An apply does not keep the text, so it points at the object.
  for (const auto& [command, place] : {std::pair{"apply", "bundle.yaml:7"}, {"check", "bundle.yaml:11"}}) {
    const Ran ran = keelson({command, "-f", "bundle.yaml"});
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.text(), AllOf(HasSubstr(place), HasSubstr("change-rule")));
  }
  EXPECT_THAT(writes(), IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
