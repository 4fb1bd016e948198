#include "schema/compare/compare.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "schema/compare/pattern_proof.hpp"
#include "schema/compare/rule_proof.hpp"
#include "schema/compare/upgrade_plan.hpp"
#include "schema/validate.hpp"
#include "support/schema_generator.hpp"
#include "support/widgets.hpp"

namespace keelson::schema {
namespace {

namespace widgets = test::widgets;

std::string risks_in(const CrdChanges& changes) {
  std::vector<std::string> lines;
  for (const CrdChange& change : changes) {
    if (change.risk == Risk::Harmless) continue;
    lines.emplace_back(trim(format("{} {} {}", to_string(change.risk), change.type, change.path)));
  }
  return join(lines, "; ");
}

CrdChanges compare_nodes(std::string_view before, std::string_view after) {
  const auto root = [](std::string_view node) {
    return widgets::yaml(format("{{type: object, properties: {{x: {{{}}}}}}}", node));
  };
  return compare_schemas(root(before), root(after));
}

struct SchemaEdit {
  std::string_view before, after, risks;
};

TEST(CompareSchemas, NamesEachRiskWithItsPath) {
  const std::vector<SchemaEdit> edits{
      {"type: object, properties: {a: {type: string}}", "type: object", "loses-data field-removed x.a"},
      {"type: array, items: {type: object, properties: {a: {type: string}}}",
       "type: array, items: {type: object}", "loses-data field-removed x[].a"},
      {"type: object, additionalProperties: {type: object, properties: {a: {type: string}}}",
       "type: object, additionalProperties: {type: object}", "loses-data field-removed x.*.a"},
      {"type: object, additionalProperties: {type: string}", "type: object, properties: {a: {type: string}}",
       "loses-data unknown-fields-pruned x"},
      {"type: object, x-kubernetes-preserve-unknown-fields: true", "type: object",
       "loses-data unknown-fields-pruned x"},
      {"type: object, x-kubernetes-preserve-unknown-fields: true",
       "type: object, x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}}",
       "may-reject type-changed x.a; loses-data unknown-fields-pruned x.a"},
      {"type: object, properties: {a: {type: string}}", "type: string", "loses-data type-changed x"},
      {"x-kubernetes-preserve-unknown-fields: true", "type: string", "loses-data type-changed x"},
      {"properties: {a: {}, b: {}}, oneOf: [{required: [a]}, {required: [b]}]",
       "properties: {a: {default: 1}, b: {}}, oneOf: [{required: [a]}, {required: [b]}]",
       "may-reject default-changed x.a"},
      {"type: string", "type: integer", "may-reject type-changed x"},
      {"type: number", "type: integer", "may-reject type-changed x"},
      {"x-kubernetes-int-or-string: true", "type: string", "may-reject type-changed x"},
      {"type: object", "type: object, required: [a], properties: {a: {type: string}}",
       "may-reject required-added x.a"},
      {"type: object, required: [a], properties: {a: {type: string, default: b}}",
       "type: object, required: [a], properties: {a: {type: string}}", "may-reject required-added x.a"},
      {"enum: [a, b]", "enum: [a, c]", "may-reject enum-narrowed x"},
      {"type: string", "type: string, enum: [a]", "may-reject enum-added x"},
      {"maximum: 5", "maximum: 4", "may-reject bound-narrowed x"},
      {"minimum: 0", "minimum: 0, exclusiveMinimum: true", "may-reject bound-narrowed x"},
      {"type: string", "type: string, minLength: 1", "may-reject bound-narrowed x"},
      {"multipleOf: 2", "multipleOf: 4", "may-reject bound-narrowed x"},
      {"pattern: '^[a-z]+$'", "pattern: '^[a-c]+$'", "may-reject pattern-changed x"},
      {"type: string", "type: string, format: date", "may-reject format-changed x"},
      {"type: integer, format: int64", "type: integer, format: int32", "may-reject format-changed x"},
      {"type: string, nullable: true", "type: string", "may-reject nullability-changed x"},
      {"type: array", "type: array, x-kubernetes-list-type: set", "may-reject list-type-changed x"},
      {"x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]",
       "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]", "may-reject list-type-changed x"},
      {"type: integer", "type: integer, x-kubernetes-validations: [{rule: self > 1}]",
       "may-reject rule-added x"},
      {"x-kubernetes-validations: [{rule: self == 'a b'}]",
       "x-kubernetes-validations: [{rule: self == 'ab'}]", "may-reject rule-added x"},
      {"allOf: [{properties: {a: {maximum: 5}}}]", "allOf: [{properties: {a: {maximum: 4}}}]",
       "may-reject bound-narrowed x.a"},
      {"anyOf: [{maximum: 1}, {minimum: 5}]", "anyOf: [{maximum: 1}, {minimum: 6}]",
       "may-reject bound-narrowed x"},
      {"anyOf: [{maximum: 1}, {minimum: 5}]", "anyOf: [{maximum: 1}]", "may-reject alternatives-changed x"},
      {"oneOf: [{maximum: 1}, {minimum: 5}]", "oneOf: [{maximum: 7}, {minimum: 5}]",
       "may-reject alternatives-changed x"},
      {"not: {enum: [a]}", "not: {enum: [a, b]}", "may-reject alternatives-changed x"},
  };
  for (const auto& [before, after, risks] : edits) {
    EXPECT_EQ(risks_in(compare_nodes(before, after)), risks) << before << "\n" << after;
  }
}

TEST(CompareSchemas, RaisesNoAlarmOverWhatCannotHurt) {
  const std::vector<std::pair<std::string_view, std::string_view>> edits{
      {"type: integer", "type: number"},
      {"type: string", "x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]"},
      {"type: object",
       "type: object, properties: {a: {type: object, required: [b], properties: {b: {type: string}}}}"},
      {"type: object", "type: object, required: [a], properties: {a: {type: string, default: b}}"},
      {"type: object, properties: {a: {type: string}}",
       "type: object, x-kubernetes-preserve-unknown-fields: true"},
      {"type: object, properties: {a: {type: string}}", "type: object, additionalProperties: {type: string}"},
      {"enum: [a]", "enum: [b, a]"},
      {"type: string, enum: [ab]", "type: string, pattern: ^a, maxLength: 2"},
      {"type: integer, minimum: 0, exclusiveMinimum: true", "type: integer, minimum: 1, maximum: null"},
      {"multipleOf: 4", "multipleOf: 2"},
      {"type: integer, format: int32", "type: integer, format: int64"},
      {"pattern: '^[a-c]+$'", "pattern: '^[a-z]+$'"},
      {"type: string, default: a", "type: string, default: b, nullable: true"},
      {"x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a]",
       "x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [a, b]"},
      {"anyOf: [{maximum: 1}]", "anyOf: [{minimum: 5}, {maximum: 2}]"},
      {"maximum: 3", "allOf: [{maximum: 5}]"},
      {"properties: {a: {}}, oneOf: [{required: [a]}]",
       "properties: {a: {}, b: {}}, oneOf: [{required: [b]}, {required: [a]}]"},
      {"not: {enum: [a, b]}", "not: {enum: [a]}"},
  };
  for (const auto& [before, after] : edits) {
    EXPECT_EQ(risks_in(compare_nodes(before, after)), "") << before << "\n" << after;
  }
}

TEST(CompareSchemas, ReportsDefaultsMapTypesAndEmbedding) {
  constexpr std::string_view kOpen = "type: object, x-kubernetes-preserve-unknown-fields: true";
  const std::string embedded = format("{}, x-kubernetes-embedded-resource: true", kOpen);
  const std::vector<SchemaEdit> edits{
      {"type: string", "type: string, default: a", "harmless default-changed x"},
      {"type: boolean, default: true", "type: boolean, default: false", "harmless default-changed x"},
      {"type: integer, default: 0", "type: integer", "harmless default-changed x"},
      {"type: number, default: 1", "type: number, default: 1.0", ""},
      {"type: object", "type: object, properties: {a: {type: string, default: b}}",
       "harmless field-added x.a; harmless default-changed x.a"},
      {"type: object", "type: object, x-kubernetes-map-type: atomic", "harmless map-type-changed x"},
      {"type: array, items: {type: object, x-kubernetes-map-type: atomic}",
       "type: array, items: {type: object, x-kubernetes-map-type: granular}",
       "harmless map-type-changed x[]"},
      {"type: object", "type: object, x-kubernetes-map-type: granular", ""},
      {kOpen, embedded, "may-reject embedding-changed x"},
      {embedded, kOpen, "harmless embedding-changed x"},
      {"type: object, x-kubernetes-embedded-resource: true", "type: object",
       "loses-data embedding-changed x"}};
  for (const auto& [before, after, expected] : edits) {
    std::vector<std::string> lines;
    for (const CrdChange& change : compare_nodes(before, after))
      lines.push_back(format("{} {} {}", to_string(change.risk), change.type, change.path));
    EXPECT_EQ(join(lines, "; "), expected) << before << "\n" << after;
  }
}

// The guard reads no instance where the comparison sees no risk, so a miss here would lose data.
TEST(CompareSchemas, MissesNoHarmToGeneratedInstances) {
  test::SchemaGenerator generator{static_cast<unsigned>(GTEST_FLAG_GET(random_seed))};
  std::size_t harmed = 0;
  for (int round = 0; round < 400; ++round) {
    Json before, after;
    make_at(before, "properties.x") = generator.schema(round % 3);
    generator.mutate(make_at(after = before, "properties.x"));
    const Risk risk = worst_risk(compare_schemas(before, after));
    const Validator was{before}, is{after};
    for (int sample = 0; sample < 10; ++sample) {
      const Validation old = was.validate(JsonObject{{"x", generator.value_for(at(before, "properties.x"))}});
      if (!old.violations.empty()) continue;
      const Validation now = is.validate(old.stored);
      const Risk suffered = !now.unknown.empty()      ? Risk::LosesData
                            : !now.violations.empty() ? Risk::MayReject
                                                      : Risk::Harmless;
      harmed += suffered == Risk::Harmless ? 0 : 1;
      ASSERT_GE(risk, suffered) << to_json(before) << "\n" << to_json(after) << "\n" << to_json(old.stored);
    }
  }
  EXPECT_GT(harmed, 200);
}

TEST(CompareSchemas, SeesNoChangeInAnotherSpelling) {
  EXPECT_THAT(compare_nodes(
                  "description: a, maximum: 1, enum: [1, 2], x-kubernetes-validations: [{rule: self>1}]",
                  "description: b, maximum: 1.0, enum: [2.0, 1], minItems: 0, nullable: false, "
                  "x-kubernetes-list-type: atomic, x-kubernetes-validations: [{rule: self > 1, message: m}]"),
              testing::IsEmpty());
  EXPECT_THAT(compare_schemas(widgets::yaml("{properties: {kind: {type: string}, metadata: {type: object}}}"),
                              widgets::yaml("{properties: {apiVersion: {type: string}}}")),
              testing::IsEmpty());
}

TEST(CompareSchemas, ProvesOnlyTheRulesThatCannotFail) {
  const Json before = widgets::yaml(R"(
type: object
required: [mode, list]
properties:
  mode: {type: string, enum: [A, B]}
  maybe: {type: string, enum: [A]}
  list: {type: array, maxItems: 4, items: {type: object, properties: {tags: {type: array, maxItems: 3}}}})");
  Json after = before;
  make_at(after, "properties.fresh.type") = "string";
  make_at(after, "properties.filled") = widgets::yaml("{type: string, default: x}");
  const std::vector<std::pair<std::string, bool>> rules{
      {"!(has(self.fresh) && has(self.maybe))", true},
      {"!has(self.fresh) || self.fresh.matches(r'\\d')", true},
      {"self.mode == 'C' ? has(self.fresh) : true", true},
      {"self.list.all(i, !has(i.name) || self.list.exists_one(j, i.name == j.name))", true},
      {"self.list.filter(i, has(i.name)).size() <= 1", true},
      {"size(self.list) + 1 <= 5", true},
      {"(self.list.size() > 0 ? (has(self.list[0].tags) ? self.list[0].tags.size() : 0) : 0) < 4", true},
      {"has(self.fresh)", false},
      {"!has(self.maybe)", false},
      {"!has(self.filled)", false},
      {"self.mode != 'B'", false},
      {"self.maybe != 'C'", false},
      {"self.list.size() < 4", false},
      {"!has(self.list[0].name)", false},
      {"self.list.all(self, self.mode != 'C')", false},
      {"self == oldSelf", false},
      {"true true", false},
      {"(true", false},
      {"", false},
      {std::string(100'000, '(') + "true", false},
  };
  for (const auto& [rule, holds] : rules)
    EXPECT_EQ(rule_always_holds(rule, before, after), holds) << rule.substr(0, 90);
}

TEST(CompareSchemas, ProvesOnlyThePatternsThatMatchMore) {
  EXPECT_TRUE(pattern_includes("^[a-z0-9]+$|^-$", "^\\d+$"));
  EXPECT_TRUE(pattern_includes("[^/]", "[a-z|]"));
  EXPECT_FALSE(pattern_includes("^(a|b)c$", "^(a|b)d$"));
  EXPECT_FALSE(pattern_includes("[\\x00-\\x7f]", "[^a]"));
  EXPECT_FALSE(pattern_includes("[a-z]", "[aé]"));
  EXPECT_FALSE(pattern_includes("b|(?i)a", "(?i)a|b"));
  EXPECT_FALSE(pattern_includes("a", ""));
}

const widgets::Version kSizedV1{};
const widgets::Version kColouredV1{.fields = "size: {type: integer}, colour: {type: string}"};
const widgets::Version kColouredAlpha{.name = "v1alpha1", .fields = kColouredV1.fields};

TEST(CompareCrds, ListsAChangeOnceForAllItsVersions) {
  const auto changes = compare_crds(widgets::crd({kColouredV1, kColouredAlpha}),
                                    widgets::crd({kSizedV1, {.name = "v1alpha1"}}));
  ASSERT_EQ(changes.size(), 1);
  EXPECT_EQ(to_string(changes[0]), "v1, v1alpha1: spec.colour: field removed");
}

TEST(CompareCrds, FollowsInstancesIntoANewStorageVersionUnlessAWebhookDoes) {
  const Json before = widgets::crd({kColouredAlpha});
  const Json after = widgets::crd({kSizedV1, kColouredAlpha});
  EXPECT_EQ(risks_in(compare_crds(before, after)), "loses-data field-removed spec.colour");
  EXPECT_EQ(risks_in(compare_crds(before, widgets::with_conversion_webhook(after))), "");
}

TEST(CompareCrds, ReportsVersionsScopeAndKind) {
  const Json both = widgets::crd({kSizedV1, {.name = "v2"}});
  const Json unserved = widgets::crd({kSizedV1, {.name = "v2", .served = false}});
  Json one = widgets::crd({kSizedV1});
  EXPECT_EQ(risks_in(compare_crds(both, one)), "may-reject version-removed");
  EXPECT_EQ(risks_in(compare_crds(both, unserved)), "may-reject version-unserved");
  EXPECT_EQ(risks_in(compare_crds(unserved, one)), "");
  make_at(one, "spec.scope") = "Cluster";
  make_at(one, "spec.names.kind") = "Gadget";
  EXPECT_EQ(risks_in(compare_crds(unserved, one)), "loses-data scope-changed; loses-data kind-changed");
}

TEST(CompareCrds, KnowsThatALegacyCrdPrunedNothing) {
  Json legacy = widgets::crd({kSizedV1});
  make_at(legacy, "spec.preserveUnknownFields") = true;
  EXPECT_EQ(risks_in(compare_crds(legacy, widgets::crd({kSizedV1}))),
            "loses-data unknown-fields-pruned spec; loses-data unknown-fields-pruned .");
}

TEST(CompareCrds, CoveringMeansAllOfOursAndMore) {
  const Json ours = widgets::crd({kSizedV1});
  EXPECT_TRUE(covers(widgets::crd({kColouredV1}), ours));
  EXPECT_TRUE(covers(widgets::crd({{.name = "v2"}, kSizedV1}), ours));
  EXPECT_FALSE(covers(ours, ours));
  EXPECT_FALSE(covers(ours, widgets::crd({kColouredV1})));
  EXPECT_FALSE(covers(widgets::crd({{.fields = "size: {type: string}, colour: {type: string}"}}), ours));
  EXPECT_FALSE(covers(widgets::crd({{.name = "v2"}, {.name = "v3"}, {.served = false}}), ours));
}

TEST(UpgradePlan, MigratesWhenAStoredFormBecomesUnreadable) {
  const Json next = widgets::crd({kSizedV1});
  const Json mixed = widgets::live_crd({kSizedV1, kColouredAlpha}, {"v1alpha1", "v1"});
  EXPECT_TRUE(needs_migration(mixed, next));
  EXPECT_FALSE(needs_migration(widgets::live_crd({kSizedV1, kColouredAlpha}), next));
  EXPECT_FALSE(needs_migration(mixed, widgets::crd({kSizedV1, kColouredAlpha})));
  EXPECT_TRUE(
      needs_migration(widgets::with_conversion_webhook(mixed), widgets::crd({kSizedV1, kColouredAlpha})));
}

TEST(UpgradePlan, TrustsTheOldWebhookOnlyWithAVersionThatItKnows) {
  const Json live = widgets::with_conversion_webhook(widgets::live_crd({kColouredAlpha, kSizedV1}));
  EXPECT_THAT(risky_transitions(live, widgets::crd({kSizedV1}), true), testing::IsEmpty());
  const auto transitions = risky_transitions(live, widgets::crd({{.name = "v2"}}), true);
  ASSERT_EQ(transitions.size(), 1);
  EXPECT_EQ(transitions[0].from, "v1alpha1");
  EXPECT_EQ(transitions[0].to, "v2");
}

}  // namespace
}  // namespace keelson::schema
