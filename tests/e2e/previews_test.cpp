#include <filesystem>
#include <map>

#include "base/encoding.hpp"
#include "e2e/crd_fixture.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Previews : public WidgetTest {
 protected:
  using Actions = std::map<std::string, std::string>;

  Ran on(std::string_view bundle, Words words) {
    words.insert(words.end(), {"-f", "-", "--name", "app", "--wait=false"});
    return keelson(words, bundle);
  }

  static std::string name_in(const Json& entry) {
    return format("{} {}", text_at(entry, "object.kind"), text_at(entry, "object.name"));
  }

  static Actions actions_of(const Ran& ran) {
    Actions actions;
    for (const std::string_view line : split(ran.out, '\n')) {
      const Json event = parse_json(line).value_or(nullptr);
      if (text_at(event, "type") == "acted") actions[name_in(event)] = string_at(event, "action");
    }
    return actions;
  }

  // Previews the bundle in each way, applies it, and expects all to agree.
  Actions preview_then_apply(std::string_view bundle) {
    mark();
    const Ran dry = on(bundle, {"apply", "--dry-run=server", "-o", "json"});
    const Ran planned = on(bundle, {"plan", "-o", "json"});
    diff_ = on(bundle, {"diff"});
    EXPECT_TRUE(succeeded(dry));
    EXPECT_TRUE(succeeded(planned));
    EXPECT_THAT(writes(), IsEmpty());
    const Ran applied = on(bundle, {"apply", "-o", "json"});
    EXPECT_TRUE(succeeded(applied));
    plan_ = parse_json(planned.out).value();
    Actions in_plan;
    for (const Json& change : items_at(plan_, "changes"))
      in_plan[name_in(change)] = string_at(change, "action");
    EXPECT_EQ(actions_of(dry), actions_of(applied));
    EXPECT_EQ(in_plan, actions_of(applied));
    return in_plan;
  }

  // The lines that the latest diff adds or removes.
  Words edits() const {
    Words lines;
    for (const std::string_view line : split(diff_.out, '\n')) {
      const bool is_header = line.starts_with("--- ") || line.starts_with("+++ ");
      if (!is_header && (line.starts_with('+') || line.starts_with('-')))
        lines.push_back(format("{}{}", line.front(), trim(line.substr(1))));
    }
    return lines;
  }

  static std::string settings(std::string_view name, std::string_view data) {
    return format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}}}, data: {}}}\n", name, data);
  }

  static std::string web(std::string_view spec, std::string_view container = "") {
    return format(R"(---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec: {{{}, paused: true, selector: {{matchLabels: {{app: web}}}},
  template: {{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: "web:1",
      {}}}]}}}}}}
)",
                  spec, container);
  }

  static std::string binding(std::string_view role) {
    return format(R"(---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{name: access}}
roleRef: {{apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {}}}
)",
                  role);
  }

  Ran diff_;
  Json plan_;
};

TEST_F(Previews, JudgeAFreshInstallThoughItsCrdAndNamespaceAreMissing) {
  const auto dry_run = [&](const std::string& more, const char* flag = "--dry-run=server") {
    return on(crd({{}}) + more, {"apply", flag, "-n", "$NS-new"});
  };
  const Ran good = dry_run(widget("w", "{size: 1}") + web("replicas: 1"));
  EXPECT_TRUE(succeeded(good));
  EXPECT_THAT(good.out, AllOf(HasSubstr("/w created (server dry run): validated locally, as its CRD"),
                              HasSubstr("/web created (server dry run): validated locally, as namespace"),
                              HasSubstr(expand("namespace/$NS-new created"))));
  for (const auto& [flawed, field] :
       std::map<std::string, std::string>{{widget("w", "{size: large}"), "spec.size"},
                                          {widget("w", "{sise: 1}"), "spec.sise"},
                                          {web("replicas: -1"), "spec.replicas"},
                                          {web("replica: 1"), "spec.replica"}}) {
    const Ran bad = dry_run(flawed);
    EXPECT_EQ(bad.code, 1) << bad;
    EXPECT_THAT(bad.err, HasSubstr(field));
  }
  EXPECT_THAT(dry_run(widget("w", "{size: large}"), "--dry-run=client").err, HasSubstr("spec.size"));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(Previews, AgreeWithAnUpgrade) {
  const std::string claim = R"(---
{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data},
 spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
)";
  const std::string same = settings("same", "{a: b}");
  preview_then_apply(same + settings("edited", "{a: b}") + settings("old", "{gone: soon}") + binding("view") +
                     claim);
  const std::string next = same + settings("edited", "{a: c}") + settings("new", "{a: b}") + binding("edit");
  EXPECT_EQ(preview_then_apply(next), (Actions{{"ConfigMap same", "unchanged"},
                                               {"ConfigMap edited", "configured"},
                                               {"ConfigMap new", "created"},
                                               {"ConfigMap old", "pruned"},
                                               {"RoleBinding access", "replaced"},
                                               {"PersistentVolumeClaim data", "kept"}}));
  EXPECT_EQ(diff_.code, 1);
  EXPECT_THAT(edits(),
              testing::IsSupersetOf({"-a: b", "+a: c", "-gone: soon", "-name: view", "+name: edit"}));
  const Json& last =
      items_at(plan_, "steps").at(items_at(plan_, "longestChain").back().to_number<std::size_t>());
  EXPECT_EQ(text_at(last, "milestone"), "gone");

  const Ran again = on(next, {"diff"});
  EXPECT_EQ(again.code, 0) << again;
  EXPECT_EQ(again.out, "");
}

TEST_F(Previews, ShowTheFieldsThatAnEarlierInstallerLeftGoing) {
  ASSERT_TRUE(succeeded(kubectl({"create", "-f", "-", "--field-manager=helm"},
                                web("minReadySeconds: 7", "livenessProbe: {tcpSocket: {port: 80}}") +
                                    settings("c", "{old: a, kept: b}"))));
  put(settings("c", "{theirs: c}"));
  preview_then_apply(web("replicas: 1", "livenessProbe: {httpGet: {port: 80}}") + settings("c", "{kept: b}"));
  EXPECT_THAT(edits(), testing::IsSupersetOf({"-minReadySeconds: 7", "-tcpSocket:", "+httpGet:", "-old: a"}));
  EXPECT_THAT(join(edits(), "\n"), AllOf(Not(HasSubstr("theirs")), Not(HasSubstr("imagePullPolicy"))));
  EXPECT_EQ(at(get("ConfigMap", "c"), "data"), test::widgets::yaml("{kept: b, theirs: c}"));
}

TEST_F(Previews, LeaveCededFieldsAloneAndClearBlockingDefaults) {
  ASSERT_TRUE(succeeded(on(web("replicas: 1"), {"apply"})));
  put(R"({apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: web},
          spec: {maxReplicas: 9, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}})");
  patch("Deployment", "web", "{spec: {replicas: 3}}");
  preview_then_apply(web("replicas: 1, strategy: {type: Recreate}"));
  EXPECT_THAT(edits(), testing::IsSupersetOf({"+type: Recreate", "-rollingUpdate:"}));
  EXPECT_THAT(join(edits(), "\n"), Not(HasSubstr("replicas")));
}

TEST_F(Previews, RefuseAnImmutableChangeAsApplyDoes) {
  const auto frozen = [](std::string_view value) {
    return settings("c", format("{{a: {}}}, immutable: true", value));
  };
  ASSERT_TRUE(succeeded(on(frozen("b"), {"apply"})));
  const Ran plan = on(frozen("c"), {"plan"});
  EXPECT_EQ(plan.code, 1);
  EXPECT_THAT(plan.err, HasSubstr("immutable-field"));
  EXPECT_EQ(on(frozen("c"), {"diff"}).code, 2);
  EXPECT_THAT(on(frozen("c"), {"plan", "--replace", "configmap/c"}).out, HasSubstr("1 to replace"));
}

TEST_F(Previews, JudgeInstancesByTheNewSchemaAndForeseeAMigration) {
  ASSERT_TRUE(succeeded(on(crd({{}}) + widget("w", "{size: 1}"), {"apply"})));
  const std::string coloured = crd({{.fields = kWithColour}});
  EXPECT_EQ(on(coloured + widget("w", "{size: 1, colour: 5}"), {"apply", "--dry-run=server"}).code, 1);
  preview_then_apply(coloured + widget("w", "{size: 1, colour: red}"));
  EXPECT_THAT(diff_.out,
              AllOf(HasSubstr("validated locally, as its CRD changes too"), HasSubstr("+  colour: red")));

  preview_then_apply(crd({{.name = "v2", .fields = kWithColour}}) +
                     widget("w", "{size: 2, colour: red}", "v2"));
  EXPECT_EQ(bool_at(items_at(plan_, "changes").at(0), "migrates"), true);
  EXPECT_THAT(stored_versions(), testing::ElementsAre("v2"));
}

TEST_F(Previews, KeepACrdWhoseOnlyInstanceIsAboutToBeCreated) {
  ASSERT_TRUE(succeeded(on(crd({{}}), {"apply"})));
  await_condition("CustomResourceDefinition", kCrd, "Established");
  eventually("the kind is served", [&] { return on(widget("w", "{size: 1}"), {"plan"}).code == 0; });
  EXPECT_EQ(preview_then_apply(widget("w", "{size: 1}")).at("CustomResourceDefinition " + expand(kCrd)),
            "kept");
  EXPECT_THAT(diff_.err, HasSubstr("leftover-kinds"));
}

TEST_F(Previews, AgreeOnHooksThatAreMadeAnew) {
  const auto release = [](std::string_view version) {
    return settings("c", format("{{version: {}}}", version)) + format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: migrate, annotations: {{helm.sh/hook: "pre-install,pre-upgrade"}}}}
spec: {{template: {{spec: {{restartPolicy: Never, containers: [{{name: a, image: "a:{}"}}]}}}}}}
)",
                                                                      version);
  };
  ASSERT_TRUE(succeeded(on(release("one"), {"apply"})));
  EXPECT_EQ(preview_then_apply(release("two")),
            (Actions{{"ConfigMap c", "configured"}, {"Job migrate", "created"}}));
  EXPECT_THAT(diff_.out, HasSubstr("a:two"));
  EXPECT_EQ(on(release("two"), {"diff"}).code, 0);
}

TEST_F(Previews, SkipOnlyTheInstancesOfMissingKinds) {
  const std::string bundle = settings("c", "{a: b}") + widget("w", "{size: 1}");
  EXPECT_EQ(on(bundle, {"apply"}).code, 1);
  EXPECT_THAT(on(bundle, {"plan", "--skip-missing"}).out, HasSubstr("1 to create, 1 to skip"));
  EXPECT_EQ(actions_of(on(bundle, {"apply", "--skip-missing", "-o", "json"})),
            (Actions{{"ConfigMap c", "created"}, {"Widget w", "skipped"}}));
  EXPECT_EQ(on(widget("w", "{size: 1}"), {"apply", "--skip-missing"}).code, 1);
  EXPECT_TRUE(exists("ConfigMap", "c"));
}

TEST_F(Previews, ShowNoSecretValueEvenToAnExternalProgram) {
  const auto secret = [](std::string_view name, std::string_view value) {
    return format("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: {}}}, stringData: {{key: {}}}}}\n",
                  name, value);
  };
  ASSERT_TRUE(succeeded(on(secret("pruned", "first-value"), {"apply"})));
  ASSERT_TRUE(succeeded(kubectl({"apply", "-f", "-"}, secret("changed", "second-value"))));
  const std::string next = secret("changed", "third-value") + secret("created", "fourth-value");
  const Ran own = on(next, {"diff"});
  std::filesystem::create_directory(folder() / "tmp");
  environment["TMPDIR"] = folder() / "tmp";
  environment["KUBECTL_EXTERNAL_DIFF"] = "diff -N -U 99";
  const Ran external = on(next, {"diff"});
  for (const Ran& ran : {own, external}) {
    EXPECT_EQ(ran.code, 1) << ran;
    EXPECT_THAT(ran.out, AllOf(HasSubstr("*** (before)"), HasSubstr("*** (after)"), HasSubstr("last-applied"),
                               HasSubstr(expand("/v1.Secret.$NS.pruned"))));
    for (const char* value : {"first-value", "second-value", "third-value", "fourth-value"})
      EXPECT_THAT(ran.text(), AllOf(Not(HasSubstr(value)), Not(HasSubstr(base64_encode(value)))));
  }
  EXPECT_THAT(external.out, HasSubstr("/tmp/LIVE-"));
  EXPECT_TRUE(std::filesystem::is_empty(folder() / "tmp"));
  environment["KUBECTL_EXTERNAL_DIFF"] = "./no-such-program";
  EXPECT_EQ(on(next, {"diff"}).code, 2);
}

TEST_F(Previews, APlanWithNoClusterSaysToPassOffline) {
  file("settings.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}");
  file("dead", R"({current-context: c, contexts: [{name: c, context: {cluster: c}}],
                   clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]})");
  for (const char* name : {"missing", "dead"}) {
    environment["KUBECONFIG"] = folder() / name;
    EXPECT_THAT(keelson({"plan", "-f", "settings.yaml"}).err, testing::HasSubstr("help: pass --offline"));
    EXPECT_TRUE(succeeded(keelson({"plan", "-f", "settings.yaml", "--offline"})));
  }
}

}  // namespace
}  // namespace keelson::e2e
