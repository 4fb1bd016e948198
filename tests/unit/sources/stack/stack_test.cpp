#include "sources/stack/stack.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "loopback/web_server.hpp"
#include "sources/load.hpp"
#include "sources/stack/stack_source.hpp"

namespace keelson::sources {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string stack_of(std::string_view rest) {
  return format("apiVersion: keelson.dev/v1\nkind: Stack\nname: shop\n{}", rest);
}

std::string with_web(std::string_view environment) {
  return stack_of(format("sources: [{{name: web, path: a}}]\nenvironments:\n  live:\n  {}", environment));
}

constexpr std::string_view kTwoEnvironments = R"(namespace: home
clusterId: any
sources:
- name: web
  chart: repo/web
  version: "1"
  needs: [db]
  values: {a: 1}
  valuesFiles: [all.yaml]
  replace: [job]
  patches: [{path: all.patch, target: {kind: Job}}]
- {name: db, path: db}
- {name: backup, path: backup, enabled: false}
environments:
  staging:
    sources:
      db: {enabled: false}
  production:
    context: far
    namespace: live
    clusterId: this
    sources:
      backup: {enabled: true}
      web:
        version: "2"
        values: {b: 2}
        valuesFiles: [live.yaml]
        replace: [service]
        patches: [{patch: text}]
)";

TEST(StackFile, AnEnvironmentMergesValuesAppendsFilesAndPatchesAndReplacesTheRest) {
  const Stack stack =
      parse_stack(stack_of(kTwoEnvironments), "d/keelson.yaml").value().in("production").value();
  EXPECT_THAT((std::vector{stack.environment, stack.context, stack.ns, stack.cluster_id, stack.lock_file}),
              ElementsAre("production", "far", "live", "this", "d/keelson.lock"));
  ASSERT_EQ(stack.sources.size(), 3U);
  EXPECT_EQ(
      stack.sources[0],
      (Source{
          .type = Source::Type::Chart,
          .location = "repo/web",
          .chart = {.version = "2",
                    .values_files = {"d/all.yaml", "d/live.yaml"},
                    .values = {R"({"a":1})", R"({"b":2})"}},
          .name = "web",
          .needs = {"db"},
          .patches = {{.path = "d/all.patch", .target = R"({"kind":"Job"})", .where = {"d/keelson.yaml", 14}},
                      {.patch = "text", .where = {"d/keelson.yaml", 32}}},
          .replace = {"service"}}));
}

TEST(StackFile, ADisabledComponentIsNeitherASourceNorANeed) {
  const Stack stack = parse_stack(stack_of(kTwoEnvironments), "keelson.yaml").value().in("staging").value();
  EXPECT_THAT(stack.disabled, ElementsAre("db", "backup"));
  EXPECT_THAT(stack.sources, ElementsAre(testing::Field(&Source::needs, testing::IsEmpty())));
  EXPECT_THAT((std::vector{stack.context, stack.ns, stack.cluster_id}), ElementsAre("", "home", "any"));
}

TEST(StackFile, OneOfItsEnvironmentsMustBeChosen) {
  const StackFile file = parse_stack(stack_of(kTwoEnvironments), "keelson.yaml").value();
  EXPECT_THAT(file.in("").error().at(0).help, HasSubstr("staging, production"));
  EXPECT_EQ(file.in("stagign").error().at(0).help, "write `staging`");
  const StackFile plain = parse_stack(stack_of("sources: [{path: a}]"), "keelson.yaml").value();
  EXPECT_TRUE(plain.in(""));
  EXPECT_EQ(plain.in("staging").error().at(0).code, "no-such-environment");
}

TEST(StackFile, GivesEachSourceItsSettingsAndPathsBesideTheFile) {
  const auto stack = parse_stack(stack_of(R"(namespace: home
sources:
- {path: base, recursive: true}
- {kustomize: ./overlay}
- chart: jetstack/cert-manager
  version: "1.20"
  namespace: certs
  createNamespace: true
  valuesFiles: [prod.yaml]
  values: {crds: {enabled: true}, gone: null}
)"),
                                 "deploy/keelson.yaml");
  ASSERT_TRUE(stack) << stack.error().front().message;
  EXPECT_EQ(stack->base.name, "shop");
  EXPECT_EQ(stack->base.ns, "home");
  EXPECT_THAT(stack->base.sources,
              ElementsAre(Source{.location = "deploy/base", .recursive = true},
                          Source{Source::Type::Kustomization, "deploy/./overlay"},
                          Source{.type = Source::Type::Chart,
                                 .location = "jetstack/cert-manager",
                                 .ns = "certs",
                                 .create_namespace = true,
                                 .chart = {.version = "1.20",
                                           .values_files = {"deploy/prod.yaml"},
                                           .values = {R"({"crds":{"enabled":true},"gone":null})"}}}));
}

TEST(StackFile, AMistakeIsNamedWithItsLineAndCure) {
  struct Case {
    std::string text;
    int line;
    std::string words;
  };
  const std::vector<Case> cases{
      {stack_of("soruces: []"), 4, "write `sources`"},
      {stack_of("sources:\n- chart: a/b\n  valueFiles: [x]"), 6, "write `valuesFiles`"},
      {stack_of("sources:\n- chrat: a/b"), 5, "write `chart`"},
      {stack_of("sources:\n- path: a\n  chart: b"), 6, "`chart` does not go with `path`"},
      {stack_of("sources:\n- chart: a/b\n  version: 1.10"), 6, "put it in quotes"},
      {stack_of("sources:\n- chart: a/b\n  values: prod.yaml"), 6, "under `valuesFiles`"},
      {stack_of("sources:\n- manifests/"), 5, "needs one of"},
      {stack_of("sources:\n- path:"), 5, "must be text"},
      {stack_of("sources:\n- url: a.yaml"), 5, "name a file with `path`"},
      {stack_of("sources:\n- {url: 'https://example.com/a', sha256: abc}"), 5, "64 hexadecimal"},
      {stack_of("sources:\n- {path: a, createNamespace: true}"), 5, "needs a `namespace`"},
      {stack_of("sources:\n- {path: a, namespace: Shop}"), 5, "name of a namespace"},
      {stack_of("sources: []"), 4, "lists no `sources`"},
      {stack_of("sources: [{path: a}]\nsources: [{path: b}]"), 5, "sources"},
      {stack_of("sources: [{path: a}]\n---\nkind: Secret"), 6, "one YAML document"},
      {"apiVersion: keelson.dev/v1\nkind: Stack\nsources: [{path: a}]", 1, "no `name`"},
      {"kind: Stack\napiVersion: keelson.dev/v2\nnovel: 1", 2, "upgrade keelson"},
      {"name: shop", 1, "apiVersion: keelson.dev/v1"},
      {"# nothing\n", 0, "empty"},
      {stack_of("sources:\n- {name: Web, path: a}"), 5, "name of a component"},
      {stack_of("sources:\n- {name: web, path: a}\n- {name: web, path: b}"), 6, "two components"},
      {stack_of("sources:\n- {path: a, enabled: false}"), 5, "needs a `name`"},
      {stack_of("sources:\n- {name: web, path: a}\n- name: b\n  path: b\n  needs:\n  - web\n  - wbe"), 10,
       "write `web`"},
      {stack_of("sources:\n- {name: a, path: a, needs: [b]}\n- {name: b, path: b, needs: [a]}\n"
                "environments: {x: {}, z: {}}"),
       6, "a needs b needs a"},
      {stack_of("sources:\n- {name: a, path: a, needs: [a]}"), 5, "a needs a"},
      {stack_of("sources:\n- {name: web, chrat: a}\n- {name: b, path: b, needs: [web]}"), 5, "write `chart`"},
      {stack_of("sources:\n- path: a\n  waitFor:\n  - nonsense"), 7, "nonsense"},
      {stack_of("sources:\n- path: a\n  ignoreFields: [deployment]"), 6, "deployment"},
      {stack_of("sources:\n- path: a\n  patches:\n  - target: {kind: Job}"), 7, "one of `patch` and `path`"},
      {stack_of("sources:\n- path: a\n  patches:\n  - patch: [{op: add}]"), 7, "`patch: |`"},
      {stack_of("sources:\n- path: a\n  patches:\n  - path: p\n    target: {knid: Job}"), 8, "write `kind`"},
      {with_web("  contxet: a"), 7, "write `context`"},
      {with_web("  sources:\n      wbe: {}"), 8, "write `web`"},
      {with_web("  sources: [web]"), 7, "under its name"},
      {with_web("  sources:\n      web: {version: '1'}"), 8, "`version` does not go with `path`"},
      {with_web("  sources:\n      web: {name: other}"), 8, "cannot rename"},
      {with_web("  sources:\n      web: {needs: [web]}"), 8, "web needs web"},
  };
  for (const Case& mistake : cases) {
    SCOPED_TRACE(mistake.text);
    const auto stack = parse_stack(mistake.text, "keelson.yaml");
    ASSERT_FALSE(stack);
    ASSERT_EQ(stack.error().size(), 1U);
    const Diagnostic& error = stack.error().front();
    EXPECT_EQ(error.where, (Location{"keelson.yaml", mistake.line}));
    EXPECT_THAT(error.message + " " + error.help, HasSubstr(mistake.words));
  }
}

TEST(StackFile, ThePublishedSchemaHasTheKeysThatAreRead) {
  const Json schema = parse_json(os::read_file(KEELSON_SOURCE_DIR "/schemas/stack-v1.json").value()).value();
  const auto keys_at = [&](const std::string& path) {
    std::vector<std::string> keys;
    for (const auto& entry : members_at(schema, path)) keys.emplace_back(entry.key());
    return keys;
  };
  EXPECT_EQ(keys_at("properties"), stack_keys());
  for (const char* sort : {"path", "url", "kustomize", "chart"}) {
    EXPECT_EQ(keys_at(format("definitions.{}.properties", sort)), source_keys(sort));
  }
  EXPECT_EQ(keys_at("definitions.environment.properties"), environment_keys());
  EXPECT_EQ(keys_at("definitions.patch.properties"), patch_keys());
  EXPECT_EQ(keys_at("definitions.patch.properties.target.properties"), patch_target_keys());
  std::vector<std::string> overridable = keys_of_any_source();
  std::erase(overridable, "name");
  EXPECT_EQ(keys_at("definitions.overrides.properties"), overridable);
}

TEST(StackFile, AUrlIsReadOnlyWithItsChecksum) {
  const std::string manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n";
  const test::WebServer server{[&](const test::WebRequest&) { return test::WebReply{.body = manifest}; }};
  os::Runtime runtime;
  const test::Folder folder;
  const auto load_with = [&](const std::string& sha256) {
    folder.write(
        "keelson.yaml",
        stack_of(format("sources: [{{url: '{}/a', sha256: '{}', namespace: far, createNamespace: true}}]",
                        server.url(), sha256)));
    return load(runtime, {.stack = folder.path()});
  };
  EXPECT_THAT(load_with(sha256_hex(manifest)).objects,
              ElementsAre(testing::Field(&Object::key, ObjectKey{"", "ConfigMap", "far", "a"}),
                          testing::Field(&Object::key, ObjectKey{"", "Namespace", "", "far"})));
  EXPECT_THAT(load_with(sha256_hex("other")).diagnostics,
              ElementsAre(testing::Field(&Diagnostic::code, "checksum-mismatch")));
  EXPECT_THAT(load(runtime, {.paths = {folder / "keelson.yaml"}}).diagnostics,
              ElementsAre(testing::Field(&Diagnostic::help, HasSubstr("--stack"))));
}

}  // namespace
}  // namespace keelson::sources
