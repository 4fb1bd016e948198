#include "schema/validate.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/widgets.hpp"

namespace keelson::schema {
namespace {

Validation validate_as_x(std::string_view node, std::string_view value) {
  const Validator validator{test::widgets::yaml(format("{{type: object, properties: {{x: {{{}}}}}}}", node))};
  return validator.validate(test::widgets::yaml(format("{{x: {}}}", value)));
}

struct ValidationCase {
  std::string_view node, value, expected;
};

TEST(Validate, SaysWhereAndWhyWithoutQuotingTheValue) {
  const std::vector<ValidationCase> cases{
      {"type: integer", "hunter2", "x must be an integer"},
      {"type: integer", "2.0", ""},
      {"x-kubernetes-int-or-string: true", "1.5", "x must be an integer or a string"},
      {"type: string, enum: [a, b]", "hunter2", R"(x must be one of "a", "b")"},
      {"type: string, pattern: '^\\d'", "hunter2", "x must match `^\\d`"},
      {"type: string, pattern: '\\d'", "hunter2", ""},
      {"type: string, pattern: '('", "hunter2", ""},
      {"type: string, maxLength: 2", "éé", ""},
      {"type: string, maxLength: 2", "hunter2", "x must have at most 2 characters"},
      {"type: string, format: date", "'2023-02-29'", "x must have the format date"},
      {"type: number, minimum: 1, exclusiveMinimum: true", "1", "x must be more than 1"},
      {"type: number, multipleOf: 0.1", "0.3", ""},
      {"type: array, items: {type: object, required: [a], properties: {a: {type: string}}}", "[{a: b}, {}]",
       "x[1].a is required"},
      {"type: array, items: {type: string}", "[null]", "x[0] must be a string"},
      {"type: array, x-kubernetes-list-type: set, items: {type: string}", "[a, b, a]",
       "x[2] repeats an earlier item"},
      {"type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [k], "
       "items: {type: object, properties: {k: {type: string, default: a}}}",
       "[{k: a}, {}]", "x[1] repeats the k of an earlier item"},
      {"type: object, additionalProperties: {type: integer}", "{blue: hunter2}", "x.blue must be an integer"},
      {"type: object, x-kubernetes-embedded-resource: true", "{apiVersion: v1}",
       "x.kind is required, as a string"},
      {"type: integer, oneOf: [{minimum: 1}, {maximum: 5}]", "3",
       "x must match exactly one alternative of oneOf"},
      {"type: integer, allOf: [{minimum: 1}, {maximum: 5}]", "7", "x must be at most 5"},
  };
  for (const auto& [node, value, expected] : cases) {
    std::vector<std::string> lines;
    for (const auto& [path, problem] : validate_as_x(node, value).violations) {
      lines.push_back(path_text(path) + " " + problem);
    }
    EXPECT_EQ(join(lines, "; "), expected) << node << "\n" << value;
  }
}

TEST(Validate, HoldsNumbersToTheirFormatFromRelease36) {
  const auto faults = [](int minor, std::string_view node, const Json& number) {
    const Validator validator{test::widgets::yaml(format("properties: {{x: {{{}}}}}", node)), {minor}};
    return validator.validate(JsonObject{{"x", number}}).violations.size();
  };
  constexpr std::string_view kInt32 = "type: integer, format: int32";
  EXPECT_EQ(faults(36, kInt32, 2'147'483'647), 0U);
  EXPECT_EQ(faults(36, kInt32, -2'147'483'648), 0U);
  EXPECT_EQ(faults(36, kInt32, 2'147'483'648), 1U);
  EXPECT_EQ(faults(36, kInt32, -2'147'483'649), 1U);
  EXPECT_EQ(faults(35, kInt32, 2'147'483'648), 0U);
  EXPECT_EQ(faults(36, "type: number, format: int32", 2'147'483'648), 0U);
  EXPECT_EQ(faults(36, "type: number, format: float", 1e38), 0U);
  EXPECT_EQ(faults(36, "type: number, format: float", 1e40), 1U);
}

TEST(Validate, PrunesAndDefaultsAsTheServerDoes) {
  const std::vector<ValidationCase> cases{
      {"type: object, properties: {a: {type: string}}", "{a: null, b: 1}", "{}"},
      {"type: object, properties: {a: {type: string, nullable: true, default: d}}", "{a: null}", "{a: null}"},
      {"type: object, properties: {a: {type: object, default: {}, properties: {b: {default: 1}}}}",
       "{a: null}", "{a: {b: 1}}"},
      {"x-kubernetes-preserve-unknown-fields: true, properties: {a: {type: object}}",
       "{a: {b: 1}, c: {d: 1}}", "{a: {}, c: {d: 1}}"},
      {"type: object, x-kubernetes-embedded-resource: true", "{kind: K, metadata: {name: a}, b: 1}",
       "{kind: K, metadata: {name: a}}"},
  };
  for (const auto& [node, value, expected] : cases) {
    EXPECT_EQ(at(validate_as_x(node, value).stored, "x"), test::widgets::yaml(expected)) << node;
  }
}

TEST(Validate, ReportsUnknownFields) {
  const auto unknown =
      validate_as_x("type: object, additionalProperties: {type: array, items: {type: object}}",
                    "{blue: [{}, {extra: 1}]}")
          .unknown;
  ASSERT_EQ(unknown.size(), 1);
  EXPECT_EQ(path_text(unknown[0]), "x.blue[1].extra");
  EXPECT_EQ(path_pattern(unknown[0]), "x.*[].extra");
}

TEST(Validate, LeavesCelRulesToTheServer) {
  constexpr std::string_view kNode =
      "type: object, properties: {a: {x-kubernetes-validations: [{rule: 'false'}]}}";
  EXPECT_TRUE(validate_as_x(kNode, "{a: 1}").violations.empty());
}

}  // namespace
}  // namespace keelson::schema
