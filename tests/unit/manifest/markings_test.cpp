// What flags, annotations and managedFields say about an object.

#include <gmock/gmock.h>

#include "manifest/lifecycle.hpp"
#include "manifest/managed_fields.hpp"
#include "manifest/pattern.hpp"
#include "support/widgets.hpp"

namespace keelson {
namespace {

namespace widgets = test::widgets;

TEST(ObjectPatterns, MatchByKindGroupAndName) {
  const ObjectKey web{"apps", "Deployment", "shop", "web"};
  for (const char* text : {"deployment", "Deployment/web", "DEPLOYMENT.apps/web"}) {
    EXPECT_TRUE(ObjectPattern::parse(text).value().matches(web)) << text;
  }
  for (const char* text : {"deploy", "deployment/Web", "deployment/we", "deployment.example.com"}) {
    EXPECT_FALSE(ObjectPattern::parse(text).value().matches(web)) << text;
  }
  for (const char* text : {"", "/web", "deployment/", "deployment/shop/web"}) {
    EXPECT_FALSE(ObjectPattern::parse(text)) << text;
  }
}

TEST(LifecycleWishes, AreReadInEachToolsWords) {
  struct Case {
    std::string metadata;
    bool at_prune = false, at_uninstall = false, replaced = false;
  };
  const std::vector<Case> cases{
      {"{}"},
      {"annotations: {keelson.dev/keep: 'false', helm.sh/resource-policy: keeper}"},
      {"annotations: {helm.sh/resource-policy: ' Keep '}", true, true},
      {"labels: {kustomize.toolkit.fluxcd.io/prune: disabled}", true, true},
      {"annotations: {argocd.argoproj.io/sync-options: 'Force=true, Prune=false'}", true, false, true},
      {"annotations: {argocd.argoproj.io/sync-options: Delete=false}", false, true},
      {"annotations: {keelson.dev/replace: 'true'}", false, false, true}};
  for (const Case& one : cases) {
    const Json body = JsonObject{{"metadata", widgets::yaml(one.metadata)}};
    EXPECT_EQ(asks_to_be_kept(body, Removal::Prune).has_value(), one.at_prune) << one.metadata;
    EXPECT_EQ(asks_to_be_kept(body, Removal::Uninstall).has_value(), one.at_uninstall) << one.metadata;
    EXPECT_EQ(asks_to_be_replaced(body), one.replaced) << one.metadata;
  }
}

TEST(ManagedFields, NameTheOwnersOfAnItemHoweverItsKeyIsSpelt) {
  const Json live = widgets::yaml(R"(
metadata:
  managedFields:
  - {manager: a, operation: Apply, subresource: status, fieldsV1: {'f:status': {}}}
  - {manager: b, operation: Apply, fieldsV1: {'f:ports': {'k:{"port":80,"protocol":"TCP"}': {}}}}
  - {manager: c, operation: Update, fieldsV1: {'f:ports': {'k:{"port":81,"protocol":"TCP"}': {}}}})");
  EXPECT_THAT(owners_of(live, {"f:ports", R"(k:{"protocol": "TCP", "port": 80})"}),
              testing::ElementsAre("b"));
  EXPECT_THAT(owners_of(live, {"f:ports"}), testing::ElementsAre("b", "c"));
  EXPECT_TRUE(is_applied_by(live, "b"));
  EXPECT_FALSE(is_applied_by(live, "a") || is_applied_by(live, "c"));
}

TEST(ManagedFields, MergeSoThatALeafStillOwnsItself) {
  Json fields = widgets::yaml("{'f:a': {}, 'f:b': {'f:x': {}}}");
  merge_fields(fields, widgets::yaml("{'f:a': {'f:y': {}}, 'f:b': {'f:z': {}}, 'f:c': {}}"));
  EXPECT_EQ(fields, widgets::yaml("{'f:a': {'.': {}, 'f:y': {}}, 'f:b': {'f:x': {}, 'f:z': {}}, 'f:c': {}}"));
}

TEST(ManagedFields, LoseWhatOnlyLedToAnErasedField) {
  Json fields = widgets::yaml("{'f:a': {'f:x': {}}, 'f:b': {'.': {}, 'f:x': {}}, 'f:c': {}}");
  for (const char* parent : {"f:a", "f:b", "f:c", "f:d"}) erase_fields(fields, {parent, "f:x"});
  EXPECT_EQ(fields, widgets::yaml("{'f:b': {}, 'f:c': {}}"));
}

}  // namespace
}  // namespace keelson
