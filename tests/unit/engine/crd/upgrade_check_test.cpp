#include "engine/crd/upgrade_check.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/fake_cluster.hpp"
#include "support/objects.hpp"
#include "support/virtual_time.hpp"
#include "support/widgets.hpp"

namespace keelson::engine {
namespace {

namespace widgets = test::widgets;

class CrdGuard : public testing::Test {
 protected:
  static constexpr const char* kUs = "keelson/shop/app";
  static constexpr const char* kWithColour = "size: {type: integer}, colour: {type: string}";

  void install(const std::vector<widgets::Version>& versions, const std::vector<std::string>& stored = {}) {
    server.put(make_object(widgets::crd(versions)));
    live = widgets::live_crd(versions, stored);
  }

  void apply_as(const std::string& manager, const Json& instance) {
    const ObjectKey key = key_of(instance);
    const Resource resource{key.group, make_object(instance).version, key.kind, "widgets"};
    ASSERT_TRUE(
        api.patch(cluster::target_of(resource, key), cluster::Patch::Apply, instance, {.manager = manager}));
  }

  // Judging must never write.
  CrdAction judge(const Json& next, const std::vector<Json>& instances = {}) {
    Objects bundle;
    for (const Json& instance : instances) bundle.push_back(make_object(instance));
    const std::size_t writes = server.writes().size();
    const CrdVerdict verdict = judge_crd_upgrade(api, make_object(next), live, bundle, policy);
    EXPECT_EQ(server.writes().size(), writes);
    said.clear();
    for (const Diagnostic& diagnostic : verdict.diagnostics) {
      said += format("{}: {}\n{}\n", diagnostic.code, diagnostic.message, join(diagnostic.notes, "\n"));
    }
    return verdict.action;
  }

  test::VirtualTime time;
  test::FakeCluster server{time.loop};
  cluster::Api api{time.loop, server};
  CrdPolicy policy{.manager = kUs};
  Json live;
  std::string said;
  const Json plain = widgets::crd({{}});
};

TEST_F(CrdGuard, ReadsNothingForAHarmlessChange) {
  install({{}});
  EXPECT_EQ(judge(widgets::crd({{.fields = kWithColour}})), CrdAction::Apply);
  EXPECT_TRUE(server.calls().empty());
  EXPECT_EQ(said, "");
}

TEST_F(CrdGuard, RefusesANarrowerFormatOnlyWhereTheServerChecksIt) {
  install({{}});
  server.put(make_object(widgets::widget("a", "{size: 2147483648}")));
  const Json narrow = widgets::crd({{.fields = "size: {type: integer, format: int32}"}});
  EXPECT_EQ(judge(narrow), CrdAction::Apply);
  server.inject = [](const test::Call& call) {
    const cluster::Response newer{200, R"({"gitVersion": "v1.36.0"})"};
    return call.request.path == "/version" ? test::Mishap{.answer = newer} : test::Mishap{};
  };
  EXPECT_EQ(judge(narrow), CrdAction::Refuse);
}

TEST_F(CrdGuard, RefusesToLoseAFieldOnAnyPageUnlessThatIsAccepted) {
  install({{.fields = kWithColour}});
  for (int i = 100; i < 700; ++i) {
    server.put(make_object(widgets::widget(format("w{}", i), i < 695 ? "{size: 1}" : "{colour: hunter2}")));
  }
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  EXPECT_THAT(
      said, testing::HasSubstr("spec.colour is set in default/w695, default/w696, default/w697 and 2 more"));
  EXPECT_THAT(said, testing::Not(testing::HasSubstr("hunter2")));

  policy.accept_data_loss = {"gadgets.example.test"};
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  policy.accept_data_loss = {widgets::kCrdName};
  EXPECT_EQ(judge(plain), CrdAction::Apply);
  EXPECT_THAT(said, testing::StartsWith("crd-loses-data"));
}

TEST_F(CrdGuard, OnlyWarnsOfARemovedFieldThatNobodyUses) {
  install({{.fields = kWithColour}});
  server.put(make_object(widgets::widget("w", "{size: 1}")));
  EXPECT_EQ(judge(plain), CrdAction::Apply);
  EXPECT_THAT(said,
              testing::AllOf(testing::StartsWith("crd-breaking-change"), testing::HasSubstr("spec.colour")));
}

TEST_F(CrdGuard, BlamesTheChangeOnlyForInstancesThatWereValid) {
  install({{.fields = "size: {type: integer, maximum: 10}"}});
  const Json next = widgets::crd({{.fields = "size: {type: integer, maximum: 5}"}});
  server.put(make_object(widgets::widget("broken", "{size: 11}")));
  EXPECT_EQ(judge(next), CrdAction::Apply);
  server.put(make_object(widgets::widget("sound", "{size: 7}")));
  EXPECT_EQ(judge(next), CrdAction::Refuse);
  EXPECT_THAT(said, testing::HasSubstr("spec.size must be at most 5: default/sound\n"));
}

TEST_F(CrdGuard, LetsAnAppDropAFieldThatItAloneOwns) {
  install({{.fields = kWithColour}});
  const Json coloured = widgets::widget("w", "{size: 1, colour: red}");
  const Json bare = widgets::widget("w", "{size: 1}");
  apply_as(kUs, coloured);
  EXPECT_EQ(judge(plain, {bare}), CrdAction::Apply);
  EXPECT_EQ(judge(plain, {coloured}), CrdAction::Refuse);
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  policy.prunes = true;
  EXPECT_EQ(judge(plain), CrdAction::Apply);

  apply_as("someone", coloured);
  EXPECT_EQ(judge(plain, {bare}), CrdAction::Refuse);
}

TEST_F(CrdGuard, CountsAnInstanceThatPruningWouldKeep) {
  install({{.fields = kWithColour}});
  const Json coloured = widgets::widget("w", "{size: 1, colour: red}");
  const ObjectKey key = key_of(coloured);
  apply_as(kUs, coloured);
  Inventory inventory;
  policy.prunes = true;
  policy.inventory = &inventory;
  EXPECT_EQ(judge(plain), CrdAction::Refuse) << "the record does not list it";
  inventory[key].origin = ownership::Origin::Found;
  EXPECT_EQ(judge(plain), CrdAction::Apply);
  policy.permissions.rolls_back = true;
  EXPECT_EQ(judge(plain), CrdAction::Refuse) << "a rollback only releases it";
  policy.permissions.rolls_back = false;

  const JsonObject owner{
      {"apiVersion", "example.test/v1"}, {"kind", "Widget"}, {"name", "w"}, {"uid", uid_of(server.get(key))}};
  server.put(test::with(test::claim("default", "data"), "metadata.ownerReferences", JsonArray(1, owner)));
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  EXPECT_THAT(said, testing::HasSubstr("spec.colour is set in default/w\n"));
  policy.permissions.delete_claims = true;
  EXPECT_EQ(judge(plain), CrdAction::Apply);
}

TEST_F(CrdGuard, LetsAnAppSupplyANewRequiredField) {
  install({{}});
  apply_as(kUs, widgets::widget("w", "{size: 1}"));
  const Json next = widgets::crd({{.fields = kWithColour, .constraints = "required: [colour]"}});
  EXPECT_EQ(judge(next, {widgets::widget("w", "{size: 1, colour: red}")}), CrdAction::Apply);
  EXPECT_EQ(judge(next, {widgets::widget("w", "{size: 2}")}), CrdAction::Refuse);
}

TEST_F(CrdGuard, RefusesWhenInstancesCannotBeListed) {
  install({{.fields = kWithColour}});
  server.inject = [](const test::Call&) { return test::Mishap::status(403, "widgets is forbidden"); };
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  EXPECT_THAT(said, testing::AllOf(testing::StartsWith("crd-instances-unlisted"),
                                   testing::HasSubstr("is forbidden")));
}

TEST_F(CrdGuard, KeepsACoveringCrdOnlyIfItIsAnotherAppsOrAskedTo) {
  install({{.fields = kWithColour}});
  const auto owned_by = [&](std::string_view manager) {
    make_at(live, "metadata.managedFields") =
        JsonArray{JsonObject{{"manager", manager}, {"operation", "Apply"}}};
    return judge(plain);
  };
  EXPECT_EQ(owned_by("keelson/blog/app"), CrdAction::KeepLive);
  EXPECT_EQ(owned_by(kUs), CrdAction::Apply);
  EXPECT_EQ(owned_by("keelson"), CrdAction::Apply);
  policy.never_downgrade = true;
  EXPECT_EQ(owned_by(kUs), CrdAction::KeepLive);
}

TEST_F(CrdGuard, NoFlagChangesAScope) {
  install({{}});
  policy.accept_data_loss = {widgets::kCrdName};
  Json next = plain;
  make_at(next, "spec.scope") = "Cluster";
  EXPECT_EQ(judge(next), CrdAction::Refuse);
  EXPECT_THAT(said, testing::StartsWith("crd-immutable-change"));
}

TEST_F(CrdGuard, MigratesADroppedVersionOnlyIfItsDataFitsTheNewOne) {
  install({{.name = "v1alpha1", .fields = kWithColour}});
  server.put(make_object(widgets::widget("a", "{size: 1}", "v1alpha1")));
  EXPECT_EQ(judge(plain), CrdAction::Migrate);
  server.put(make_object(widgets::widget("b", "{colour: red}", "v1alpha1")));
  EXPECT_EQ(judge(plain), CrdAction::Refuse);
  EXPECT_EQ(judge(widgets::with_conversion_webhook(plain)), CrdAction::Migrate);
}

TEST_F(CrdGuard, MigratesForAVersionThatOnlyManagedFieldsName) {
  install({{}, {.name = "v1alpha1"}});
  apply_as("someone", widgets::widget("a", "{size: 1}"));
  EXPECT_EQ(judge(plain), CrdAction::Apply);
  apply_as("someone", widgets::widget("b", "{size: 1}", "v1alpha1"));
  EXPECT_EQ(judge(plain), CrdAction::Migrate);
}

TEST_F(CrdGuard, SaysThatNewRulesWereNotTried) {
  install({{}});
  server.put(make_object(widgets::widget("w", "{size: 1}")));
  EXPECT_EQ(judge(widgets::crd({{.constraints = "x-kubernetes-validations: [{rule: self.size > 1}]"}})),
            CrdAction::Apply);
  EXPECT_THAT(said, testing::StartsWith("crd-rules-not-evaluated"));
}

TEST_F(CrdGuard, RefusesAMigrationByHandThatWouldPrune) {
  install({{}, {.name = "v1alpha1", .fields = kWithColour}}, {"v1alpha1", "v1"});
  EXPECT_EQ(judge_migration(api, live, policy).action, CrdAction::Migrate);
  server.put(make_object(widgets::widget("w", "{colour: red}", "v1alpha1")));
  EXPECT_EQ(judge_migration(api, live, policy).action, CrdAction::Refuse);
}

}  // namespace
}  // namespace keelson::engine
