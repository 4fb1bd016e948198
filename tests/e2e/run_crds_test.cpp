#include <deque>
#include <optional>
#include <thread>

#include "e2e/crd_fixture.hpp"
#include "keelson/client.hpp"
#include "keelson/describe.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;

class RunCrds : public WidgetTest {
 protected:
  Ran start_release(const std::string& definitions) {
    return keelson({"run", "--crds", file("crds.yaml", definitions), "--", "echo", "started"});
  }

  Json live_fields() {
    const Json live = get("CustomResourceDefinition", kCrd);
    return at(items_at(live, "spec.versions").at(0), "schema.openAPIV3Schema.properties.spec.properties");
  }

  const std::string plain = crd({{}});
  const std::string coloured = crd({{.fields = kWithColour}});
};

TEST_F(RunCrds, TheCommandFindsItsKindInDiscoveryAndHasStandardOutputToItself) {
  const Ran ran = keelson({"run", "--crds", file("crds.yaml", plain), "--", "kubectl", "--cache-dir", "cache",
                           "api-resources", "--api-group", "$GROUP", "-o", "name"});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(ran.out, expand("widgets.$GROUP\n"));
}

TEST_F(RunCrds, RightsToCrdsAloneSufficeToInstallAndExtendThem) {
  put(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS},
 rules: [{apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions],
          verbs: [get, list, watch, create, patch]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: $NS},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: $NS},
 subjects: [{kind: User, name: $NS}]})");
  eventually("the rights", [&] { return kubectl({"auth", "can-i", "patch", "crds", "--as=$NS"}).code == 0; });
  for (const std::string& release : {plain, coloured, plain}) {
    const Ran ran = keelson({"run", "-q", "--as=$NS", "--crds", file("crds.yaml", release), "--", "true"});
    EXPECT_TRUE(succeeded(ran));
    EXPECT_EQ(ran.err, "");
  }
  EXPECT_TRUE(at(live_fields(), "colour").is_object());
}

TEST_F(RunCrds, ItWaitsForAnothersCrdWithoutAnyRights) {
  put(plain);
  await_condition("CustomResourceDefinition", kCrd, "Established");
  Running running =
      start_keelson({"run", "--as", "nobody", "--wait-for", "widgets.$GROUP/v2", "--", "echo", "started"});
  EXPECT_EQ(running.await_output("v2 is not served yet").out, "");
  put(crd({{}, {.name = "v2"}}));
  EXPECT_EQ(running.wait().out, "started\n");
}

TEST_F(RunCrds, TheCommandDoesNotStartUnlessAllIsInOrder) {
  put(coloured + widget("theirs", "{size: 1}"));
  const std::pair<Ran, std::string> cases[] = {
      {keelson({"run", "--wait-for", "gadgets.$GROUP", "--timeout", "300ms", "--", "echo", "started"}),
       "gadgets."},
      {start_release("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}"), "no-crds"},
      {start_release(crd({{.fields = "weight: {type: integer}"}})), "would lose spec.size"},
  };
  for (const auto& [ran, says] : cases) {
    EXPECT_EQ(ran.code, 1) << ran;
    EXPECT_EQ(ran.out, "");
    EXPECT_THAT(ran.err, HasSubstr(says));
  }
  EXPECT_THAT(writes(), testing::IsEmpty());
}

TEST_F(RunCrds, OldAndNewReplicasThatStartTogetherAllRunOnTheNewCrd) {
  const std::string old_file = file("old.yaml", plain), new_file = file("new.yaml", coloured);
  for (const bool is_installed : {false, true}) {
    if (is_installed) {
      ASSERT_TRUE(succeeded(start_release(crd({{.fields = ""}}))));
    }
    std::deque<Running> replicas;
    for (const std::string& definitions : {new_file, new_file, old_file, old_file, old_file, old_file}) {
      replicas.push_back(start_keelson({"run", "--crds", definitions, "--", "true"}));
    }
    for (Running& replica : replicas) EXPECT_TRUE(succeeded(replica.wait()));
    EXPECT_TRUE(at(live_fields(), "colour").is_object());
    remove("CustomResourceDefinition", kCrd);
    await_gone("CustomResourceDefinition", kCrd);
  }
}

TEST_F(RunCrds, ANewCrdThatLandsBetweenAnOldReplicasLookAndItsWriteSurvives) {
  const auto ensure_as_replica = [connection = sandbox().connection()](const std::string& text,
                                                                       Observer observer) {
    return Client::connect(connection)
        .value()
        .ensure_crds(Bundle::parse(text).value(), {.never_downgrade_crds = true},
                     {.observer = std::move(observer)});
  };
  for (const bool is_installed : {false, true}) {
    if (is_installed) {
      ASSERT_TRUE(succeeded(start_release(crd({{.fields = ""}}))));
    }
    std::optional<Outcome> newer;
    const Outcome older = ensure_as_replica(expand(plain), [&](const Event& event) {
      if (newer || !std::holds_alternative<event::Started>(event)) return;
      std::thread{[&] { newer = ensure_as_replica(expand(coloured), {}); }}.join();
    });
    EXPECT_EQ(describe(newer.value()), "");
    EXPECT_EQ(describe(older), "");
    EXPECT_THAT(older.actions, testing::ElementsAre(testing::Pair(Action::Kept, 1)));
    EXPECT_TRUE(at(live_fields(), "colour").is_object());
    remove("CustomResourceDefinition", kCrd);
    await_gone("CustomResourceDefinition", kCrd);
  }
}

TEST_F(RunCrds, AnOldReplicaLeavesAnUpgradeAloneWhateverItChanged) {
  const std::string renamed = crd({{.fields = "size: {type: integer}, hue: {type: string}"}});
  const Words releases{plain, coloured, renamed};
  for (const std::string& release : releases) ASSERT_TRUE(succeeded(start_release(release)));
  ASSERT_TRUE(at(live_fields(), "hue").is_object());
  mark();
  for (const std::string& old : {plain, coloured}) {
    const Ran ran = start_release(old);
    EXPECT_EQ(ran.out, "started\n") << ran;
    EXPECT_THAT(ran.err, HasSubstr("crd-kept-newer"));
  }
  EXPECT_THAT(writes(), testing::IsEmpty());

  ASSERT_TRUE(succeeded(ensure(coloured)));
  EXPECT_TRUE(at(live_fields(), "colour").is_object());
}

TEST_F(RunCrds, ReplicasMigrateTogetherAndAnOldOneDoesNotMigrateBack) {
  const std::string both = crd({{.name = "v1"}, {.name = "v2"}});
  ASSERT_TRUE(succeeded(start_release(both)));
  put_widgets(5, "v1");
  const Words upgrade{"run", "--crds", file("new.yaml", crd({{.name = "v3"}, {.name = "v2"}})), "--", "true"};
  Running first = start_keelson(upgrade), second = start_keelson(upgrade);
  EXPECT_TRUE(succeeded(first.wait()));
  EXPECT_TRUE(succeeded(second.wait()));
  EXPECT_THAT(versions_in_etcd(), testing::ElementsAre(testing::Pair("v3", 5)));
  EXPECT_EQ(items_at(get("CustomResourceDefinition", kCrd), "spec.versions").size(), 2);

  mark();
  EXPECT_EQ(start_release(both).out, "started\n");
  const Ran outgrown = start_release(plain);
  EXPECT_EQ(outgrown.code, 1);
  EXPECT_THAT(outgrown.err, HasSubstr("no longer serves v1"));
  EXPECT_THAT(writes(), testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
