#include <gmock/gmock.h>

#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

Patch patch_from(std::string_view text, const std::string& hook = "h") {
  return parse_patch(text, "m", hook).value();
}

Layout with_schemas() {
  return layout_of({{"m/values.yaml", "m: {internal: {}}"},
                    {"m/openapi/config-values.yaml", R"(
type: object
definitions: {count: {type: integer, maximum: 5}}
properties:
  replicas: {$ref: "#/definitions/count", default: 2}
  free: {type: object, additionalProperties: true})"},
                    {"m/openapi/values.yaml", R"(
x-extend: {schema: config-values.yaml}
type: object
properties:
  internal: {type: object, required: [token], properties: {token: {type: string}}})"}})
      .value();
}

TEST(ModuleValues, LaterLayersWinAndOnlyMapsMerge) {
  const Layout layout = layout_of({{"values.yaml", "m: {a: 1, b: 1, c: 1, d: 1, map: {x: 1}, list: [1, 2]}"},
                                   {"m/values.yaml", "m: {b: 2, c: 2, d: 2, map: {z: 2}}"}})
                            .value();
  EXPECT_EQ(values_of(layout.modules.at(0), config_of("m: '{c: 3, d: 3, list: [3]}'"),
                      patch_from(R"([{"op": "add", "path": "/m/d", "value": 4}])")),
            yaml("{a: 1, b: 2, c: 3, d: 4, map: {x: 1, z: 2}, list: [3]}"));
}

TEST(ModuleValues, TakeDefaultsFromTheSchemaAndAreJudgedByIt) {
  const Module module = with_schemas().modules.at(0);
  const Json values = values_of(module, {}, {});
  EXPECT_EQ(values, yaml("{internal: {}, replicas: 2}"));
  EXPECT_TRUE(check_values(module, values, Completeness::Partial));
  EXPECT_EQ(check_values(module, values, Completeness::Whole).error().message,
            "m.internal.token is required");
  EXPECT_FALSE(check_values(module, yaml("{internal: {token: 3}}"), Completeness::Partial));
}

TEST(ModuleConfig, IsRefusedWithoutQuotingAValue) {
  const std::map<std::string, std::string> cases{
      {"{mEnabled: hunter2}", R"(mEnabled must be "true" or "false")"},
      {"{m: 'a: [hunter2'}", "not valid YAML"},
      {"{m: hunter2}", "not a mapping"},
      {"{mEnabled: 'true', m: 'replicas: hunter2'}", "m.replicas must be an integer"},
      {"{mEnabled: 'true', m: 'replicas: 6'}", "m.replicas must be at most 5"},
      {"{mEnabled: 'true', m: 'internal: {token: hunter2}'}", "m.internal is not in the schema"}};
  for (const auto& [data, expected] : cases) {
    const auto config = parse_config(yaml(data), "c", {});
    const Diagnostic error = config ? check_config(*config, with_schemas(), "c").error() : config.error();
    EXPECT_THAT(error.message, testing::HasSubstr(expected));
    EXPECT_THAT(error.message, testing::Not(testing::HasSubstr("hunter2")));
  }
}

TEST(ModuleConfig, MayHoldAnythingWhereNoSchemaForbidsIt) {
  for (const char* data : {"{mEnabled: 'false', m: 'replicas: 9'}", "{mEnabled: 'true', m: ''}",
                           "{mEnabled: 'true', m: 'free: {a: {b: 1}}'}", "{other: 'a: 1'}"}) {
    EXPECT_TRUE(check_config(config_of(data), with_schemas(), "c")) << data;
  }
}

TEST(ModuleFlags, ComeFromTheSharedFileThenGlobalHooksThenTheConfigMap) {
  const Layout layout = layout_of({{"values.yaml", "{aEnabled: true, bEnabled: true, cEnabled: true}"},
                                   {"d/values.yaml", "dEnabled: true"}})
                            .value();
  const auto patch = parse_patch(R"({"op": "add", "path": "/bEnabled", "value": false}
                                    {"op": "add", "path": "/cEnabled", "value": false})",
                                 "global", "h");
  EXPECT_EQ(effective_flags(layout, config_of("cEnabled: 'true'"), patch.value()),
            (Flags{{"a", true}, {"b", false}, {"c", true}}));
}

TEST(ValuesPatch, StaysWithinItsModule) {
  for (const char* text :
       {R"([{"op": "replace", "path": "/m/a", "value": 1}])",
        R"([{"op": "add", "path": "/global/a", "value": 1}])",
        R"([{"op": "add", "path": "/mEnabled", "value": true}])", R"([{"op": "add", "path": "/m/a"}])",
        R"([{"op": "remove", "path": "/m"}])", R"([{"op": "add", "path": "m/a", "value": 1}])", "[{", "3"}) {
    EXPECT_FALSE(parse_patch(text, "m", "h")) << text;
  }
}

TEST(ValuesPatch, LeavesTheSameValuesWhenItsHookRunsAgain) {
  Patch patch;
  for (int run = 0; run < 2; ++run) {
    extend_patch(patch, patch_from(R"([{"op": "add", "path": "/m/list/-", "value": 2},
                                       {"op": "add", "path": "/m/new/a~1b", "value": 1},
                                       {"op": "remove", "path": "/m/old"}])"));
    extend_patch(patch, patch_from(R"({"op": "add", "path": "/m/list/-", "value": 3})", "other"));
    Json values = yaml("{list: [1], old: 1}");
    apply_patch(values, "m", patch);
    EXPECT_EQ(values, yaml("{list: [1, 2, 3], new: {a/b: 1}}"));
  }
}

TEST(ModuleMaintenance, IsOneWordUnlessAModuleHasThatKey) {
  EXPECT_THAT(config_of("{aMaintenance: NoResourceReconciliation, bMaintenance: ''}").under_maintenance,
              testing::ElementsAre("a"));
  const Json data = yaml("nodeMaintenance: 'size: 1'");
  EXPECT_THAT(parse_config(data, "config", {}).error().message,
              testing::HasSubstr("nodeMaintenance must be \"NoResourceReconciliation\" or empty"));
  const Layout layout = layout_of({{"node-maintenance/x", ""}}).value();
  EXPECT_EQ(parse_config(data, "config", layout).value().section("nodeMaintenance"), yaml("size: 1"));
}

TEST(ValuesRequiredForHelm, AreNeededOnlyOnceTheValuesAreWhole) {
  const Layout layout = layout_of({{"m/Chart.yaml", ""}, {"m/openapi/values.yaml", R"(
x-required-for-helm: [key, tls]
properties:
  key: {type: string}
  tls: {type: object, x-required-for-helm: cert, properties: {cert: {type: string}}}
)"}}).value();
  const Module& module = layout.modules.at(0);
  EXPECT_TRUE(check_values(module, yaml("tls: {}"), Completeness::Partial));
  EXPECT_THAT(check_values(module, yaml("tls: {}"), Completeness::Whole).error().message,
              testing::AllOf(testing::HasSubstr("m.key"), testing::HasSubstr("m.tls.cert")));
  EXPECT_TRUE(check_values(module, yaml("{key: k, tls: {cert: c}}"), Completeness::Whole));
}

}  // namespace
}  // namespace keelson::modules
