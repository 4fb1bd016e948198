#include <csignal>
#include <filesystem>

#include "e2e/operator_fixture.hpp"
#include "os/host.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;
using testing::Not;

class Operator : public OperatorFixture {};

TEST_F(Operator, EstablishesEveryCrdBeforeAnyModuleOrHookRuns) {
  add_tracer("modules/1-early/hooks/look", "onStartup: 1", "kubectl get --raw /apis/$GROUP/v1/gadgets");
  file("modules/1-early/manifests/gadget.yaml", instance_text("Gadget"));
  file("modules/9-late/crds/deep/er/gadget.yaml", crd_text("Gadget"));
  file("modules/9-late/docs/crds/widget.yaml", crd_text("Widget"));
  file("modules/9-late/rbac.yaml", note_text("not under crds/"));
  file("modules/values.yaml", "earlyEnabled: true\nlateEnabled: true\n");
  Replica replica = start();
  converged(replica, {"early", "late"});

  EXPECT_EQ(trace(), "onStartup\n");
  EXPECT_TRUE(exists("Gadget.$GROUP", "one"));
  EXPECT_FALSE(has_crd("widgets"));
  EXPECT_FALSE(exists("ConfigMap", "note"));
  EXPECT_EQ(fetch(replica, "/healthz").status, 200);
  EXPECT_EQ(fetch(replica, "/readyz").status, 200);
  EXPECT_THAT(fetch(replica, "/metrics").body, HasSubstr("keelson_operator_converged 1"));
  await_event("ModuleApplied");

  const Ran ran = stop(replica);
  EXPECT_TRUE(succeeded(ran));
  for (const std::string_view line : split(trim(ran.err), '\n')) {
    EXPECT_EQ(text_at(parse_json(line).value_or(nullptr), "level"), "info") << line;
  }
  EXPECT_EQ(text_at(get("Lease", "keelson-operator.addon-operator"), "spec.holderIdentity"), "");
}

TEST_F(Operator, InstallsAModuleWhenEnabledAndLeavesItsCrdsWhenDisabled) {
  file("modules/shop/crds/widget.yaml", crd_text("Widget"));
  file("modules/shop/manifests/widget.yaml", instance_text("Widget"));
  add_tracer(
      "modules/shop/hooks/all",
      "{onStartup: 1, beforeHelm: 1, afterHelm: 1, beforeDeleteHelm: 1, afterDeleteHelm: 1}",
      R"(kubectl get --raw /apis/$GROUP/v1/widgets | grep -c '"name":"one"' | tr '\n' ' ' >> "$TRACE")");
  Replica replica = start();
  converged(replica, {});
  EXPECT_FALSE(has_crd("widgets"));

  configure("shopEnabled: 'true'");
  converged(replica, {"shop"});
  put("{apiVersion: $GROUP/v1, kind: Widget, metadata: {name: theirs}}");

  configure("shopEnabled: 'false'");
  converged(replica, {});
  EXPECT_FALSE(exists("Widget.$GROUP", "one"));
  EXPECT_FALSE(exists("Secret", "keelson.shop"));
  EXPECT_TRUE(exists("Widget.$GROUP", "theirs"));
  EXPECT_EQ(trace(), "0 onStartup\n0 beforeHelm\n1 afterHelm\n1 beforeDeleteHelm\n0 afterDeleteHelm\n");
}

TEST_F(Operator, RetiresAModuleOfCrdsWithEveryInstanceIntact) {
  chart("modules/1-kinds",
        {{"crds/widget.yaml", crd_text("Widget")}, {"crds/gadget.yaml", crd_text("Gadget")}});
  add_map("2-shop", "shop");
  configure("kindsEnabled: 'true', shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"kinds", "shop"});
  put(instance_text("Widget"));
  const Json widget = get("Widget.$GROUP", "one");

  file("modules/2-shop/crds/widget.yaml", crd_text("Widget"));
  std::filesystem::remove_all(folder() / "modules/1-kinds");
  converged(replica, {"shop"});
  EXPECT_EQ(get("Widget.$GROUP", "one"), widget);
  EXPECT_TRUE(has_crd("gadgets"));
}

TEST_F(Operator, RestoresWhatIsDeletedOrEditedAndOtherwiseOnlyWatches) {
  file("modules/shop/crds/widget.yaml", crd_text("Widget"));
  file("modules/shop/manifests/widget.yaml", instance_text("Widget"));
  add_map("shop", "note");
  configure("shopEnabled: 'true'");
  Replica first = start();
  converged(first, {"shop"});

  mark();
  const Json renewed = at(get("Lease", "keelson-operator.addon-operator"), "spec.renewTime");
  patch("ConfigMap", "note", "data: {theirs: added}");
  await("Lease", "keelson-operator.addon-operator",
        [&](const Json& lease) { return at(lease, "spec.renewTime") != renewed; });
  for (const auto& request : requests()) {
    EXPECT_THAT(format("{} {}", request.verb, request.resource),
                testing::AnyOf("update leases", "create events", testing::StartsWith("watch ")));
  }

  patch("ConfigMap", "note", "data: {text: edited}");
  await_text("note", "ours");
  remove("ConfigMap", "note");
  await_text("note", "ours");
  const Json widget = get("Widget.$GROUP", "one");
  remove("CustomResourceDefinition", "widgets.$GROUP");
  eventually("a new Widget", [&] {
    const Json now = get("Widget.$GROUP", "one");
    return !now.is_null() && uid_of(now) != uid_of(widget);
  });
  EXPECT_TRUE(succeeded(keelson({"delete", "--name", "shop"})));
  await("Widget.$GROUP", "one");
  patch("Widget.$GROUP", "one", "spec: {size: 7}");
  await("Widget.$GROUP", "one", [](const Json& now) { return integer_at(now, "spec.size") == 1; });

  EXPECT_TRUE(succeeded(stop(first)));
  remove("CustomResourceDefinition", "widgets.$GROUP");
  await_gone("CustomResourceDefinition", "widgets.$GROUP");
  converged(start(), {"shop"});
  EXPECT_TRUE(exists("Widget.$GROUP", "one"));
}

TEST_F(Operator, HoldsModulesBehindABrokenCrdUntilItIsMendedOrDisabled) {
  add_map("1-old", "old");
  add_map("2-new", "new");
  add_map("3-newer", "newer");
  const std::string stray = file("modules/8-stray/crds/all.yaml", "# stray\n" + note_text("no CRD"));
  const std::string broken =
      file("modules/9-broken/crds/widget.yaml", crd_text("Widget", "size: {type: big}"));
  configure("oldEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"old"});

  configure("oldEnabled: 'true', newEnabled: 'true', strayEnabled: 'true'");
  const Json error = await_error(replica, "not-a-crd");
  EXPECT_EQ(text_at(error, "module"), "stray");
  EXPECT_THAT(keelson({"operator", "status", "--listen", replica.address}).out,
              testing::AllOf(HasSubstr(stray + ":2"), HasSubstr("the broken CRDs of stray")));
  EXPECT_THAT(replica.process.await_output(R"("failures":2)").err, HasSubstr(stray + ":2"));
  await_event("CrdsFailed");
  remove("ConfigMap", "old");
  await_text("old", "ours");
  EXPECT_FALSE(exists("ConfigMap", "new"));

  configure("oldEnabled: 'true', newEnabled: 'true'");
  converged(replica, {"old", "new"});

  // A restart while it is broken changes nothing but readiness.
  stop(replica);
  remove("ConfigMap", "old");
  configure("oldEnabled: 'true', newEnabled: 'true', newerEnabled: 'true', brokenEnabled: 'true'");
  Replica restarted = start();
  await_text("old", "ours");
  const Json status =
      await_status(restarted, [](const Json& now) { return !items_at(now, "errors").empty(); });
  EXPECT_EQ(text_at(items_at(status, "errors")[0], "file"), broken);
  EXPECT_EQ(fetch(restarted, "/readyz").status, 500);
  EXPECT_FALSE(exists("ConfigMap", "newer"));

  file("modules/9-broken/crds/widget.yaml", crd_text("Widget"));
  converged(restarted, {"old", "new", "newer", "broken"});
}

TEST_F(Operator, LosesNothingWhenItsLeaderIsKilledHalfWay) {
  add_map("1-first", "first");
  add_map("2-second", "second");
  add_hook("modules/2-second/hooks/stall", "afterHelm: 1",
           R"(if [ ! -e "$TRACE" ]; then echo stalled > "$TRACE"; exec sleep 600; fi)");
  add_map("3-third", "third");
  configure("firstEnabled: 'true', secondEnabled: 'true', thirdEnabled: 'true'");
  Replica leader = start();
  eventually("the hook to stall", [&] { return !trace().empty(); });
  const Json first = get("ConfigMap", "first");

  Replica standby = start();
  const Json status = await_status(standby, [](const Json& now) { return bool_at(now, "ready") == true; });
  EXPECT_EQ(text_at(status, "role"), "standby");
  EXPECT_FALSE(exists("ConfigMap", "third"));

  // The next leader must know that this one had installed it.
  leader.process.signal(SIGSTOP);
  configure("firstEnabled: 'true', thirdEnabled: 'true'");
  stop(leader, SIGKILL);
  converged(standby, {"first", "third"});
  EXPECT_EQ(get("ConfigMap", "first"), first);
  EXPECT_FALSE(exists("ConfigMap", "second"));
  EXPECT_TRUE(exists("ConfigMap", "third"));
}

TEST_F(Operator, RemovesNothingOnBadInputNorAnybodyElsesApp) {
  add_map("shop", "shop");
  add_map("theirs", "clash");
  ASSERT_TRUE(succeeded(keelson({"apply", "--name", "theirs", "-f", "-"}, note_text("theirs"))));
  configure("shopEnabled: 'true', theirsEnabled: 'true'");
  Replica replica = start();
  await_error(replica, "app-not-the-operators");
  configure("shopEnabled: 'true'");
  converged(replica, {"shop"});
  EXPECT_TRUE(exists("ConfigMap", "note"));

  configure("shopEnabled: 'false', shop: '[unclosed'");
  await_error(replica, "bad-config-map");
  await_event("ConfigRejected");
  remove("ConfigMap", "shop");
  await_text("shop", "ours");

  std::filesystem::rename(folder() / "modules", folder() / "away");
  await_error(replica, "unreadable-modules");
  configure("shopEnabled: 'false'");
  remove("ConfigMap", "shop");
  await_text("shop", "ours");

  stop(replica);
  remove("ConfigMap", "addon-operator");
  std::filesystem::rename(folder() / "away", folder() / "modules");
  Replica restarted = start();
  await_status(restarted, [](const Json& status) {
    return items_at(status, "work").size() == 1 && contains(to_json(status), "the ConfigMap that enabled it");
  });
  EXPECT_TRUE(exists("ConfigMap", "shop"));
  configure("");
  converged(restarted, {});
  EXPECT_FALSE(exists("ConfigMap", "shop"));
  EXPECT_TRUE(exists("ConfigMap", "note"));
}

TEST_F(Operator, RendersAChartWithEveryLayerOfValues) {
  const std::string text =
      "{{ .Values.global.site }} {{ .Values.global.enabledModules }} {{ range .Values.myShop }}{{ . }} {{ "
      "end }}";
  chart("modules/010-my-shop",
        {{"templates/note.yaml", only_if("not .Values.myShop.hidden", note_text(text))},
         {"values.yaml", "myShop: {b: module, c: module}"},
         {"openapi/config-values.yaml", "properties: {c: {}, d: {default: schema}, f: {}, hidden: {}}"}});
  file("modules/values.yaml", "{myShopEnabled: true, vetoedEnabled: true, myShop: {a: shared, b: shared}}");
  file("modules/vetoed/enabled", "#!/bin/sh\necho false > $MODULE_ENABLED_RESULT\n", os::Access::Program);
  add_tracer("global-hooks/site", "{onStartup: 1, beforeAll: 1, afterAll: 1}",
             R"(echo '[{"op":"add","path":"/global/site","value":"site"}]' > "$VALUES_JSON_PATCH_PATH")");
  add_hook("modules/010-my-shop/hooks/after", "afterHelm: 1",
           R"(echo '[{"op":"add","path":"/myShop/e","value":"hook"}]' > "$VALUES_JSON_PATCH_PATH")");
  add_hook(
      "modules/010-my-shop/hooks/save", "onStartup: 1",
      R"(echo '[{"op":"add","path":"/myShop/f","value":"hunter2"}]' > "$CONFIG_VALUES_JSON_PATCH_PATH")");
  configure("myShop: 'c: config'");
  Replica replica = start();
  EXPECT_THAT(to_json(converged(replica, {"my-shop"})), Not(HasSubstr("hunter2")));
  EXPECT_EQ(text_at(get("ConfigMap", "note"), "data.text"),
            "site [my-shop] shared module config schema hook hunter2 ");
  EXPECT_EQ(text_at(get("ConfigMap", "addon-operator"), "data.myShop"), "c: config\nf: hunter2\n");
  EXPECT_EQ(trace(), "onStartup\nbeforeAll\nafterAll\n");

  configure("myShop: 'typo: 1'");
  EXPECT_THAT(string_at(await_error(replica, "bad-config-map"), "message"), HasSubstr("myShop.typo"));
  configure("myShop: 'hidden: true'");
  await_gone("ConfigMap", "note");
}

TEST_F(Operator, RefusesAdmissionHooksAndKillsSlowOnes) {
  add_hook("modules/guard/hooks/admit", "kubernetesValidating: [{name: a.example.com}]", "");
  add_map("guard", "guard");
  add_hook("modules/slow/hooks/hang", "beforeHelm: 1", R"(sleep 600 & echo $! >> "$TRACE"; wait)");
  configure("guardEnabled: 'true', slowEnabled: 'true'");
  Replica replica = start({"--hook-timeout", "1s"});
  EXPECT_THAT(string_at(await_error(replica, "unsupported-hook"), "message"),
              HasSubstr("admit has a `kubernetesValidating`"));
  EXPECT_FALSE(exists("ConfigMap", "guard"));
  await_error(replica, "hook-timeout");
  eventually("the hook to have run", [&] { return !trace().empty(); });
  const int child = std::stoi(trace());
  eventually("the hook's child to end", [&] { return !os::is_process_alive(child); });
  EXPECT_TRUE(succeeded(stop(replica)));
}

TEST_F(Operator, HealsAChartWithoutRunningItsHooksAgain) {
  chart("modules/shop", {{"templates/note.yaml", note_text("{{ randAlpha 20 }}")}, {"templates/hook.yaml", R"(
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations:
    helm.sh/hook: post-install,post-upgrade,post-rollback
    helm.sh/hook-delete-policy: hook-succeeded
)"}});
  configure("shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"shop"});
  const std::string text = string_at(get("ConfigMap", "note"), "data.text");
  remove("ConfigMap", "note");
  await_text("note", text);
  converged(replica, {"shop"});
  EXPECT_THAT(writes(), testing::Contains("patch configmaps/hook").Times(1));
}

TEST_F(Operator, FeedsAChartFromAWatchAndCarriesOutWhatItsHookWrites) {
  file("modules/shop/templates/note.yaml",
       note_text("{{ .Files.Get `.extra/word` }} {{ .Chart.Version }} {{ .Values.shop.names }}"));
  file("modules/shop/.extra/word", "at");
  file("operations", expand(R"(
operation: CreateOrUpdate
object: {apiVersion: v1, kind: Service, metadata: {namespace: $NS, name: made}, spec: {ports: [{port: 80}]}}
---
operation: JQPatch
kind: svc
namespace: $NS
name: made
subresource: /status
jqFilter: '.status.conditions = [{type: "Seen", status: "True", reason: "Hook", message: "", lastTransitionTime: "2030-01-01T00:00:00Z"}]'
)"));
  add_hook("modules/shop/hooks/names", expand(R"(
kubernetes:
- kind: cm
  group: all
  labelSelector: {matchLabels: {for: $NS}}
  jqFilter: .metadata.name
  keepFullObjectsInMemory: false)"),
           R"(
jq '{op: "add", path: "/shop/names", value: [.[-1].snapshots.kubernetes[].filterResult]}' \
  "$BINDING_CONTEXT_PATH" > "$VALUES_JSON_PATCH_PATH"
cp ../../../operations "$KUBERNETES_PATCH_PATH"
echo '{"name": "shop_open", "set": 1}' > "$METRICS_PATH")");
  put("{apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {for: $NS}}}");
  configure("shopEnabled: 'true'");
  Replica replica = start();
  await_text("note", "at 0.2.0 [b]");
  EXPECT_EQ(text_at(condition(get("Service", "made"), "Seen"), "reason"), "Hook");
  EXPECT_THAT(fetch(replica, "/metrics/hooks").body,
              HasSubstr(R"(shop_open{hook="hooks/names",module="shop"} 1)"));

  put("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {for: $NS}}}");
  await_text("note", "at 0.2.0 [a b]");
  patch("ConfigMap", "b", "metadata: {labels: {for: null}}");
  await_text("note", "at 0.2.0 [a]");
  EXPECT_TRUE(succeeded(stop(replica)));
}

TEST_F(Operator, FailsAHookWithThePlaceOfAMalformedLineAndSendsNoneOfTheRest) {
  file("operations", expand(R"({"operation": "Delete", "kind": "cm", "namespace": "$NS", "name": "note"}
{"operation": "Delete", "kind": "cm"})"));
  add_hook("modules/shop/hooks/tidy", "beforeHelm: 1", R"(cp ../../../operations "$KUBERNETES_PATCH_PATH")");
  put(note_text("kept"));
  configure("shopEnabled: 'true'");
  const Replica replica = start();
  EXPECT_THAT(string_at(await_error(replica, "bad-hook-output"), "message"),
              HasSubstr("line 2 of what hooks/tidy wrote to $KUBERNETES_PATCH_PATH"));
  EXPECT_TRUE(exists("ConfigMap", "note"));
}

TEST_F(Operator, KeepsASnapshotCurrentAcrossALostConnectionAndAnExpiredVersion) {
  use_fresh_sandbox({.faulty_network = true});
  add_hook("modules/shop/hooks/names",
           "kubernetes: [{kind: Secret, group: all, jqFilter: .metadata.name, labelSelector: {matchLabels: "
           "{for: shop}}}]",
           R"(jq -c '[.[-1].snapshots.kubernetes[].filterResult]' "$BINDING_CONTEXT_PATH" >> "$TRACE")");
  const auto add = [&](std::string_view name) {
    put(format("{{apiVersion: v1, kind: Secret, metadata: {{name: {}, labels: {{for: shop}}}}}}", name));
  };
  const auto await_snapshot = [&](const std::string& names) {
    eventually(names, [&] { return trace().ends_with(names + "\n"); });
  };
  add("a");
  configure("shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"shop"});

  ASSERT_TRUE(sandbox().cut_connections());
  add("b");
  await_snapshot(R"(["a","b"])");

  // A server that has restarted remembers no earlier change, so only a new listing can show these two.
  replica.process.signal(SIGSTOP);
  ASSERT_TRUE(sandbox().cut_connections());
  add("c");
  remove("Secret", "a");
  ASSERT_TRUE(sandbox().restart_api_server());
  replica.process.signal(SIGCONT);
  await_snapshot(R"(["b","c"])");
}

TEST_F(Operator, OutlivesJqProgramsThatCrashOrNeverEnd) {
  const std::map<std::string, std::string> filters{
      {"abort", "[] | .[100000000] = 1"}, {"endless", "def again: again; again"}, {"sound", "env"}};
  for (const auto& [module, filter] : filters) {
    add_hook(format("modules/{}/hooks/watch", module),
             format(R"(kubernetes: [{{kind: ns, nameSelector: {{matchNames: [default]}}, jqFilter: "{}"}}])",
                    filter),
             R"(jq -c '.[0].objects[0].filterResult' "$BINDING_CONTEXT_PATH" >> "$TRACE")");
  }
  configure("abortEnabled: 'true', endlessEnabled: 'true', soundEnabled: 'true'");
  Replica replica = start({"--hook-timeout", "3s"});
  replica.process.await_output("abort/hooks/watch: kubernetes[0]: on Namespace default, jqFilter crashes jq");
  replica.process.await_output("jqFilter does not end within 3s");
  eventually("the sound hook to run", [&] { return !trace().empty(); });
  EXPECT_EQ(trace(), "{}\n");
  EXPECT_TRUE(succeeded(stop(replica)));
}

TEST_F(Operator, LetsOtherFiltersPassOneThatNeverEnds) {
  const auto watch = [&](std::string_view filter) {
    return expand(
        format(R"(kubernetes: [{{kind: cm, labelSelector: {{matchLabels: {{for: $NS}}}}, jqFilter: "{}"}}])",
               filter));
  };
  add_hook("modules/shop/hooks/endless", watch("def again: again; again"), "");
  add_hook("modules/shop/hooks/sound", watch(".metadata.name"),
           R"(jq -j '.[].filterResult // empty' "$BINDING_CONTEXT_PATH" >> "$TRACE")");
  configure("shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"shop"});
  for (const char* name : {"a", "b"})
    put(format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {}, labels: {{for: $NS}}}}}}", name));
  eventually("the sound hook to run", [&] { return trace() == "ab"; });
  EXPECT_THAT(stop(replica).err, testing::Not(HasSubstr("does not end")));
}

TEST_F(Operator, WritesAnObjectRightAfterItsCrdAndWatchesItAcrossAChangeOfVersion) {
  const auto crd = [&](bool is_upgraded) {
    return expand(format(R"({{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
  metadata: {{name: drifters.$GROUP}}, spec: {{group: $GROUP, scope: Namespaced,
  names: {{kind: Drifter, plural: drifters}}, versions: [
    {{name: v1, served: {}, storage: true, schema: {{openAPIV3Schema: {{type: object}}}}}},
    {{name: v2, served: {}, storage: false, schema: {{openAPIV3Schema: {{type: object}}}}}}]}}}})",
                         is_upgraded ? "false" : "true", is_upgraded ? "true" : "false"));
  };
  file("operations", "operation: Create\nobject: " + crd(false) + expand(R"(
---
operation: Create
object: {apiVersion: $GROUP/v1, kind: Drifter, metadata: {namespace: $NS, name: a}})"));
  add_hook("modules/shop/hooks/make", "onStartup: 1", R"(cp ../../../operations "$KUBERNETES_PATCH_PATH")");
  add_hook("modules/shop/hooks/watch", "kubernetes: [{kind: Drifter, group: all, jqFilter: .apiVersion}]",
           R"(jq -r '.[-1].snapshots.kubernetes[].filterResult' "$BINDING_CONTEXT_PATH" >> "$TRACE")");
  configure("shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"shop"});
  EXPECT_EQ(trace(), expand("$GROUP/v1\n"));
  put(crd(true));
  eventually("the new version", [&] { return trace().ends_with("/v2\n"); });
}

TEST_F(Operator, TakesOverAHelmReleaseWithNoRestartAndNoHook) {
  const std::string shop =
      chart("modules/shop", {{"templates/web.yaml", R"(
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {{ toJson .Values.addedLabels }}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web}]}
)"},
                             {"templates/note.yaml", only_if("not .Values.shop.hidden", note_text("old"))},
                             {"templates/hook.yaml", R"(
apiVersion: v1
kind: ConfigMap
metadata:
  name: hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
)"},
                             {"values.yaml", "{shop: {}, addedLabels: {}}"}});
  // addon-operator has Helm 3, which applies on the client's side, and it labels what Helm has rendered.
  ASSERT_TRUE(succeeded(run("helm", {"install", "shop", shop, "--server-side=false", "--set",
                                     "addedLabels.heritage=addon-operator"})));
  const Json web = get("Deployment", "web"), hook = get("ConfigMap", "hook");
  configure("shopEnabled: 'true'");
  Replica replica = start();
  converged(replica, {"shop"});
  EXPECT_TRUE(list("Secret", "owner=helm").empty());
  stop(replica);

  Replica restarted = start();
  converged(restarted, {"shop"});
  EXPECT_EQ(uid_of(get("Deployment", "web")), uid_of(web));
  EXPECT_EQ(at(get("Deployment", "web"), "metadata.generation"), at(web, "metadata.generation"));
  EXPECT_EQ(get("ConfigMap", "hook"), hook);

  configure("shopEnabled: 'true', shop: 'hidden: true'");
  await_gone("ConfigMap", "note");
  EXPECT_NE(uid_of(get("ConfigMap", "hook")), uid_of(hook));
}

TEST_F(Operator, TakesOverAHelmReleaseThatItRendersDifferentlyAsAnUpgrade) {
  const auto hook = [](std::string_view when) {
    return format(
        "{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {0}, annotations: {{helm.sh/hook: {0} }} }} }}",
        when);
  };
  const std::string shop =
      chart("modules/shop", {{"templates/note.yaml", note_text("{{ .Release.IsUpgrade }}")},
                             {"templates/install.yaml", hook("pre-install")},
                             {"templates/upgrade.yaml", hook("pre-upgrade")}});
  ASSERT_TRUE(succeeded(run("helm", {"install", "shop", shop, "--server-side=false"})));
  const Json installed = get("ConfigMap", "pre-install");
  ASSERT_FALSE(installed.is_null());
  configure("shopEnabled: 'true'");
  converged(start(), {"shop"});
  EXPECT_EQ(text_at(get("ConfigMap", "note"), "data.text"), "true");
  EXPECT_EQ(get("ConfigMap", "pre-install"), installed);
  EXPECT_TRUE(exists("ConfigMap", "pre-upgrade"));
}

TEST_F(Operator, LeavesNoHelmRecordOfAModuleThatIsRemovedHalfWayThroughItsTakeover) {
  const std::string shop = chart("modules/shop", {{"templates/note.yaml", note_text("helm")}});
  ASSERT_TRUE(succeeded(run("helm", {"install", "shop", shop, "--server-side=false"})));
  configure("shopEnabled: 'true', shopMaintenance: NoResourceReconciliation");
  const Replica replica = start();
  converged(replica, {"shop"});
  EXPECT_EQ(list("Secret", "owner=helm").size(), 1U);
  configure("shopEnabled: 'false'");
  await_gone("ConfigMap", "note");
  EXPECT_THAT(list("Secret", "owner=helm"), testing::IsEmpty());
}

TEST_F(Operator, HasManifestsThatPassARehearsal) {
  EXPECT_TRUE(succeeded(keelson({"rehearse", "-f", KEELSON_SOURCE_DIR "/deploy"})));
}

}  // namespace
}  // namespace keelson::e2e
