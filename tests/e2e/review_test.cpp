#include <filesystem>

#include "base/encoding.hpp"
#include "e2e/app_fixture.hpp"
#include "e2e/docs.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class SavedPlans : public AppFixture {
 protected:
  Ran plan(const std::string& bundle, Words more = {}) {
    more.insert(more.end(), {"-f", "-", "--out", "next.plan"});
    return keelson(on_shop("plan", more), bundle);
  }
  Ran apply_plan() { return keelson({"apply", "--plan", "next.plan"}); }

  static std::string secret(std::string_view value) {
    return format("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{k: {}}}}}\n",
                  value);
  }
};

TEST_F(SavedPlans, HoldSecretsForTheirOwnerAndShowNone) {
  ASSERT_TRUE(succeeded(apply(secret("swordfish"))));
  ASSERT_TRUE(succeeded(plan(secret("hunter2"))));
  using std::filesystem::perms;
  EXPECT_EQ(status(folder() / "next.plan").permissions(), perms::owner_read | perms::owner_write);
  for (const char* form : {"text", "markdown", "json"}) {
    EXPECT_THAT(keelson({"diff", "--plan", "next.plan", "-o", form}),
                AllOf(fails_saying("*** (after)"), Not(saying("hunter2")),
                      Not(saying(base64_encode("hunter2"))), Not(saying(base64_encode("swordfish")))));
  }
  ASSERT_TRUE(succeeded(apply_plan()));
  EXPECT_EQ(text_at(get("Secret", "s"), "data.k"), base64_encode("hunter2"));
}

TEST_F(SavedPlans, AreRefusedIfWhatTheyWouldDoHasMoved) {
  ASSERT_TRUE(succeeded(apply(config("changed") + config("pruned") + config("same"))));
  const std::string next = config("changed", "2") + config("same") + config("new");
  for (const char* name : {"changed", "pruned", "same", "new"}) {
    ASSERT_TRUE(succeeded(plan(next)));
    put(format(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}, namespace: $NS}}, data: {{v: hotfix}}}}",
        name));
    mark();
    EXPECT_THAT(apply_plan(), AllOf(fails_saying("stale-plan"), saying(expand(format("$NS/{} ", name)))));
    EXPECT_THAT(keelson({"apply", "--plan", "next.plan", "--dry-run"}), fails_saying("stale-plan"));
    EXPECT_THAT(writes(), IsEmpty());
  }
}

TEST_F(SavedPlans, OutlastAnAutoscalerAndANewStatus) {
  const std::string autoscaler =
      "---\n{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web}, "
      "spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}\n";
  ASSERT_TRUE(succeeded(apply(workload("web") + autoscaler)));
  ASSERT_TRUE(
      succeeded(plan(workload("web", "run", "Deployment", ", revisionHistoryLimit: 2") + autoscaler)));
  patch("Deployment", "web", "{spec: {replicas: 2}}", "scale");
  ASSERT_TRUE(succeeded(apply_plan()));
  EXPECT_EQ(integer_at(get("Deployment", "web"), "spec.revisionHistoryLimit"), 2);
  EXPECT_EQ(integer_at(get("Deployment", "web"), "spec.replicas"), 2);
}

TEST_F(SavedPlans, KeepTheirFlagsAndTakeNoOthers) {
  ASSERT_TRUE(succeeded(apply(config("a") + config("b") + claim("data"))));
  ASSERT_TRUE(succeeded(plan(config("a") + config("b"), {"--delete-claims", "--dry-run=client"})));
  EXPECT_EQ(keelson({"apply", "--plan", "next.plan", "--delete-crds"}).code, 2);
  EXPECT_THAT(keelson({"apply", "--plan", "next.plan", "--name", "blog"}), fails_saying("wrong-plan"));
  EXPECT_THAT(keelson({"rollback", "--plan", "next.plan"}), fails_saying("wrong-plan"));
  ASSERT_TRUE(succeeded(apply_plan()));
  EXPECT_FALSE(exists("PersistentVolumeClaim", "data"));
}

TEST_F(SavedPlans, AreRefusedIfDamagedNewerOrForAnotherCluster) {
  ASSERT_TRUE(succeeded(plan(config("a"))));
  const std::string text = os::read_file(folder() / "next.plan").value();
  const auto apply_text = [&](const std::string& changed) {
    return keelson({"apply", "--plan", "-"}, changed);
  };
  Json newer = parse_json(text).value(), elsewhere = newer;
  make_at(newer, "format") = 2;
  make_at(elsewhere, "plan.cluster.id") = "another";
  mark();
  EXPECT_THAT(apply_text(text.substr(0, text.size() / 2)), fails_saying("damaged-plan"));
  EXPECT_THAT(apply_text(to_json(newer)), fails_saying("newer-plan"));
  EXPECT_THAT(apply_text(to_json(elsewhere)), fails_saying("damaged-plan"));
  make_at(elsewhere, "sha256") = sha256_hex(to_canonical_json(at(elsewhere, "plan")));
  EXPECT_THAT(apply_text(to_pretty_json(elsewhere)), fails_saying("wrong-cluster"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(SavedPlans, CanRollBack) {
  ASSERT_TRUE(succeeded(apply(config("a"))));
  ASSERT_TRUE(succeeded(apply(config("a", "2"))));
  const Json diff = json("diff", {"--to-revision", "1"});
  EXPECT_EQ(to_json(at(items_at(items_at(diff, "components").at(0), "changes").at(0), "fields")),
            R"([{"path":"data.v","before":"2","after":"1"}])");
  ASSERT_TRUE(succeeded(shop("plan", {"--rollback", "--out", "next.plan"})));
  ASSERT_TRUE(succeeded(keelson({"rollback", "--plan", "next.plan"})));
  EXPECT_EQ(value_in("a"), "1");
  EXPECT_EQ(revisions().back(), "3 deployed rollback to 1");
}

class Comments : public AppFixture {};

TEST_F(Comments, KeepOthersTextAsText) {
  const auto role = [](std::string_view name) {
    return format("---\n{{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {{name: '{}'}}}}\n",
                  name);
  };
  ASSERT_TRUE(succeeded(apply(config("a") + role("`<h1>x` | *y*"))));
  const Ran comment = keelson(on_shop("diff", {"-f", "-", "-o", "markdown"}),
                              config("a", R"(x\n```\n</details>\n# shout\n````\n)"));
  const Ran page = run("cmark-gfm", {"--unsafe", "--extension", "table"}, comment.out);
  EXPECT_THAT(page.out, AllOf(HasSubstr("# shout"), HasSubstr("/`&lt;h1&gt;x` | *y*</code>"),
                              Not(HasSubstr("<h1>")), Not(HasSubstr("<em>"))));
  EXPECT_EQ(page.out.find("</details>"), page.out.rfind("</details>"));
}

class AddedFields : public AppFixture {};

TEST_F(AddedFields, AreDriftUntilAStrictApplyRemovesThem) {
  const std::string bundle = workload("web") + config("a");
  ASSERT_TRUE(succeeded(apply(bundle)));
  ASSERT_TRUE(succeeded(kubectl({"annotate", "configmap/a", "keelson.dev/keep=true"})));
  EXPECT_THAT(shop("status", {"--fail-on-drift"}), succeeds_saying("no drift"));
  ASSERT_TRUE(succeeded(kubectl({"patch", "configmap/a", "-p", R"({"data": {"extra": "1"}})"})));
  ASSERT_TRUE(
      succeeded(kubectl({"patch", "deployment/web", "-p", R"({"spec": {"template": {"spec": {"containers": [
      {"name": "side", "image": "side"}, {"name": "main", "livenessProbe": {"tcpSocket": {"port": 80}}}]}}}})"})));
  ASSERT_TRUE(succeeded(apply(bundle)));
  EXPECT_THAT(shop("status", {"--fail-on-drift"}),
              AllOf(fails_saying("data.extra (added by kubectl-patch)"), saying("containers[name=side]"),
                    saying("livenessProbe")));
  EXPECT_THAT(keelson({"status", "-A", "--fail-on-drift"}), fails_saying(expand("app $NS/shop is healthy")));
  for (const char* judge : {"--dry-run=server", "--dry-run=client"}) {
    EXPECT_THAT(
        keelson(on_shop("diff", {"-f", "-", "--strict", judge}), bundle),
        AllOf(fails_saying("-  extra:"), saying("-        name: side"), saying("the value of extra")));
  }

  EXPECT_THAT(apply(bundle, {"--strict"}), succeeds_saying("the value of extra"));
  EXPECT_THAT(shop("status", {"--fail-on-drift"}), succeeds_saying("no drift"));
  const JsonArray containers = items_at(get("Deployment", "web"), "spec.template.spec.containers");
  ASSERT_EQ(containers.size(), 1U);
  EXPECT_TRUE(at(containers[0], "livenessProbe").is_null());
  EXPECT_EQ(to_json(at(get("ConfigMap", "a"), "data")), R"({"v":"1"})");
  EXPECT_EQ(annotation(get("ConfigMap", "a"), "keelson.dev/keep"), "true");
}

class Environments : public AppFixture {
 protected:
  void SetUp() override {
    file("keelson.yaml", R"({apiVersion: keelson.dev/v1, kind: Stack, name: shop, maxPrune: 0,
      sources: [{name: web, path: good.yaml}],
      environments: {one: {namespace: $NS}, two: {namespace: $NS-b}, lost: {context: misspelt},
                     broken: {namespace: $NS-c, sources: {web: {path: bad.yaml}}}}})");
    file("good.yaml", config("a"));
    file("bad.yaml", config("Not_A_Name"));
  }
};

TEST_F(Environments, AreAppliedInOrderUpToTheFirstThatFails) {
  EXPECT_THAT(keelson({"apply", "--env", "one", "--env", "lost"}), fails_saying("misspelt"));
  EXPECT_FALSE(exists("ConfigMap", "a"));
  const Ran ran = keelson({"apply", "--env", "one", "--env", "broken", "--env", "two"});
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err,
              testing::ContainsRegex("\none +succeeded +1 .*\nbroken +failed .*\ntwo +not started "));
  EXPECT_FALSE(exists("Namespace", "$NS-b"));
  file("good.yaml", config("b"));
  EXPECT_THAT(keelson({"apply", "--env", "one"}), fails_saying("too-many-prunes"));
  EXPECT_THAT(keelson({"delete", "--env", "two", "-n", "$NS"}), fails_saying("wrong-environment"));
}

class Workflow : public Test {};

TEST_F(Workflow, OfTheManualIsValidAndItsStepsRun) {
  const docs::Page page = docs::read_page("docs/review.md");
  const std::string text = std::ranges::find(page.blocks, "yaml", &docs::Block::language)->text;
  ASSERT_TRUE(succeeded(run("actionlint", {"-"}, text)));

  file("web.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: web}}");
  file("keelson.yaml",
       "{apiVersion: keelson.dev/v1, kind: Stack, name: shop, sources: [{path: web.yaml}], "
       "environments: {production: {}}}");
  environment["PLAN_KEY"] = run("age-keygen", {}).out;
  environment["PLAN_RECIPIENT"] = trim(run("age-keygen", {"-y"}, environment["PLAN_KEY"]).out);
  environment["PATH"] =
      format("{}:{}", os::Path{keelson_path()}.parent_path().string(), os::environment("PATH").value());
  const Json workflow = parse_yaml(text).value();
  Words ran;
  for (const auto& job : members_at(workflow, "jobs")) {
    for (const Json& step : items_at(job.value(), "steps")) {
      if (!contains(text_at(step, "run"), "keelson ")) continue;
      ASSERT_TRUE(succeeded(run("bash", {"-eo", "pipefail", "-c", string_at(step, "run")})));
      ran.emplace_back(job.key());
    }
  }
  EXPECT_THAT(ran, ElementsAre("plan", "apply", "drift"));
  EXPECT_THAT(os::read_file(folder() / "comment.md").value(), HasSubstr("1 to create"));
  EXPECT_TRUE(exists("ConfigMap", "web"));
}

}  // namespace
}  // namespace keelson::e2e
