// Tests of ordering and time trust the fake to refuse what a server refuses.
#include "base/text.hpp"
#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

using TheFake = WithFakeCluster;
using resources::kConfigMaps;

TEST_F(TheFake, RefusesAnObjectUntilItsNamespaceAndKindExist) {
  const Object widget = instance("Widget", "shop", "w");
  server.ready_after(crd("Widget").key, 30s);
  ASSERT_TRUE(apply(resources::kCrds, crd("Widget")));
  loop.sleep(29s);
  EXPECT_EQ(fault_of(apply(kWidgets, widget)), Fault::NotFound);
  loop.sleep(2s);
  EXPECT_EQ(fault_of(apply(kWidgets, widget)), Fault::NamespaceMissing);
  ASSERT_TRUE(apply(resources::kNamespaces, namespace_named("shop")));
  EXPECT_TRUE(apply(kWidgets, widget).value().created);
  EXPECT_EQ(server.first_write_at(widget.key), 29s);
}

TEST_F(TheFake, WritesNothingForARepeatedApplyOrADryRun) {
  const Object web = deployment("default", "web");
  ASSERT_TRUE(apply(kDeployments, web));
  const Json before = server.get(web.key);
  loop.sleep(5s);
  EXPECT_FALSE(apply(kDeployments, web).value().created);
  EXPECT_EQ(at(apply(kDeployments, with(web, "spec.replicas", 2), {.dry_run = true}).value().object,
               "metadata.generation"),
            2);
  EXPECT_EQ(server.get(web.key), before);
}

TEST_F(TheFake, DropsAFieldOnlyWhenItsLastOwnerDoes) {
  const auto settings = [](const JsonObject& data) { return config_map("default", "settings", data); };
  ASSERT_TRUE(apply(kConfigMaps, settings({{"ours", "1"}, {"shared", "1"}})));
  ASSERT_TRUE(apply(kConfigMaps, settings({{"shared", "1"}}), {.manager = "other"}));
  EXPECT_EQ(to_json(at(apply(kConfigMaps, settings({})).value().object, "data")), R"({"shared":"1"})");
}

TEST_F(TheFake, MovesAnEditedFieldToItsEditor) {
  const Object settings = config_map("default", "settings", {{"mode", "a"}});
  ASSERT_TRUE(apply(kConfigMaps, settings));
  server.edit(settings.key, JsonObject{{"data", JsonObject{{"mode", "b"}}}});
  EXPECT_EQ(fault_of(apply(kConfigMaps, settings)), Fault::FieldConflict);
  const Json forced = apply(kConfigMaps, settings, {.force = true}).value().object;
  ASSERT_EQ(items_at(forced, "metadata.managedFields").size(), 1);
  EXPECT_EQ(to_json(at(items_at(forced, "metadata.managedFields")[0], "fieldsV1")),
            R"({"f:data":{"f:mode":{}}})");
}

TEST_F(TheFake, HonoursPreconditions) {
  const Object settings = config_map("default", "settings", {{"mode", "a"}});
  const Target target = target_of(kConfigMaps, settings.key);
  const Json first = api.create(kConfigMaps, settings.body).value().object;
  EXPECT_EQ(fault_of(api.create(kConfigMaps, settings.body)), Fault::AlreadyExists);
  ASSERT_TRUE(api.patch(target, Patch::JsonPatch,
                        parse_json(R"([{"op":"add","path":"/data/a~1b","value":"c"}])").value()));
  EXPECT_EQ(text_at(server.get(settings.key), "data.a/b"), "c");
  EXPECT_EQ(fault_of(api.update(kConfigMaps, first)), Fault::Stale);
  EXPECT_EQ(fault_of(api.remove(target, {.uid = "another"})), Fault::Stale);
  EXPECT_TRUE(api.remove(target, {.uid = std::string(uid_of(first))}).value().is_null());
  EXPECT_FALSE(server.has(settings.key));
}

TEST_F(TheFake, FailsAWebhookUntilItsBackendIsReady) {
  const Object backend = deployment("default", "guard"), settings = config_map("default", "settings");
  server.put(service("default", "guard"));
  server.put(webhook("default", "guard", "", "configmaps"));
  server.ready_after(backend.key, 10s);
  ASSERT_TRUE(apply(kDeployments, backend));
  EXPECT_EQ(fault_of(apply(kConfigMaps, settings)), Fault::WebhookDown);
  loop.sleep(11s);
  EXPECT_TRUE(apply(kConfigMaps, settings));
}

TEST_F(TheFake, StartsNoBackendWhoseOwnWebhookBlocksItsPods) {
  const Object backend = deployment("default", "guard"), hook = webhook("default", "guard", "", "pods");
  server.put(hook);
  ASSERT_TRUE(apply(kDeployments, backend));
  loop.sleep(1h);
  EXPECT_EQ(integer_at(server.get(backend.key), "status.readyReplicas"), 0);
  server.remove(hook.key);
  loop.sleep(1s);
  EXPECT_EQ(integer_at(server.get(backend.key), "status.readyReplicas"), 1);
}

TEST_F(TheFake, HoldsANamespaceAndACrdUntilTheirContentsAreFinalized) {
  const Object shop = namespace_named("shop"), controller = deployment("default", "operator");
  const Object widget = with(instance("Widget", "shop", "w"), "metadata.finalizers", to_array({"cleanup"}));
  for (const Object& object : {shop, crd("Widget"), widget}) server.put(object);
  server.finalize_after("cleanup", 1s, controller.key);
  server.remove(shop.key);
  server.remove(crd("Widget").key);
  loop.sleep(1min);
  EXPECT_EQ(fault_of(apply(kConfigMaps, config_map("shop", "late"))), Fault::Terminating);

  server.put(controller);
  loop.sleep(1s);
  for (const ObjectKey& key : {widget.key, shop.key, crd("Widget").key}) EXPECT_EQ(server.gone_at(key), 1min);
}

TEST_F(TheFake, CollectsWhatARemovedObjectOwned) {
  const Object owner = config_map("default", "owner");
  server.put(owner);
  const Json owners = parse_json(format(R"([{{"uid":"{}"}}])", uid_of(server.get(owner.key)))).value();
  server.put(with(secret("default", "owned"), "metadata.ownerReferences", owners));
  server.remove(owner.key);
  EXPECT_FALSE(server.has(secret("default", "owned").key));
}

TEST_F(TheFake, HearsNothingFromAKilledClient) {
  server.kill_client_at(1);
  EXPECT_TRUE(apply(kConfigMaps, config_map("default", "a")));
  EXPECT_EQ(fault_of(apply(kConfigMaps, config_map("default", "b"))), Fault::Unusable);
  EXPECT_EQ(server.writes().size(), 1);
  server.revive_client();
  EXPECT_TRUE(apply(kConfigMaps, config_map("default", "b")).value().created);
}

}  // namespace
}  // namespace keelson::cluster
