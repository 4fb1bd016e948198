#include <gmock/gmock.h>

#include "base/text.hpp"
#include "operator/hooks/hook_metrics.hpp"
#include "operator/hooks/object_operations.hpp"
#include "operator/jq/interpreter.hpp"
#include "operator/jq/report.hpp"
#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST(ObjectOperations, AreJsonObjectsOrYamlDocuments) {
  const auto from_json = parse_object_operations(R"(
{"operation": "Create",
 "object": "{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: a}}"}{"operation": "Delete", "kind": "cm", "name": "b"}
)")
                             .value();
  ASSERT_EQ(from_json.size(), 2U);
  EXPECT_EQ(format("{} {}/{} {}", from_json[0].kind, from_json[0].ns, from_json[0].name, from_json[0].line),
            "Secret shop/a 2");
  EXPECT_EQ(from_json[1].type, ObjectOperation::Type::Delete);

  const auto from_yaml = parse_object_operations(R"(---
# Nothing.
---
operation: JSONPatch
kind: Pod
name: a
subresource: /status
jsonPatch: '[{"op": "remove", "path": "/a"}]'
)")
                             .value();
  ASSERT_EQ(from_yaml.size(), 1U);
  EXPECT_EQ(from_yaml[0].line, 4);
  EXPECT_EQ(from_yaml[0].subresource, "status");
  EXPECT_EQ(from_yaml[0].body, yaml("[{op: remove, path: /a}]"));
  EXPECT_TRUE(parse_object_operations(" \n").value().empty());
}

TEST(ObjectOperations, AreRefusedWithTheLineThatIsMalformed) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"({"operation": "Delete", "kind": "hunter2)", "not valid JSON"},
      {"hunter2", "not valid JSON"},
      {"[]", "must be a mapping"},
      {R"({"operation": "Patch"})", "must be one of Create,"},
      {R"({"operation": "Delete", "kind": "cm"})", "needs a `name`"},
      {R"({"operation": "Delete", "kind": "cm", "name": "a", "namespace": 1})", "`namespace` must be text"},
      {R"({"operation": "Create", "object": "a: [hunter2"})", "`object` is not valid JSON or YAML"},
      {R"({"operation": "Create", "object": {"metadata": {"name": "a"}}})", "the object needs a `kind`"},
      {R"({"operation": "MergePatch", "kind": "cm", "name": "a"})", "needs `mergePatch`"},
      {R"({"operation": "JSONPatch", "kind": "cm", "name": "a", "jsonPatch": [{}]})",
       "needs `op` and `path`"},
      {R"({"operation": "JQPatch", "kind": "cm", "name": "a", "jqFilter": ".", "subresource": "../b"})",
       "one word"}};
  for (const auto& [line, error] : cases) {
    const auto operations = parse_object_operations(R"({"operation": "Delete", "kind": "cm", "name": "a"})"
                                                    "\n\n" +
                                                    line);
    ASSERT_FALSE(operations) << line;
    EXPECT_EQ(operations.error().line, 3) << line;
    EXPECT_THAT(operations.error().why, testing::AllOf(HasSubstr(error), Not(HasSubstr("hunter2"))));
  }
}

struct MetricsOfHooks : testing::Test {
  Result<void, BadRecord> write(std::string_view text, const std::string& module = "m") {
    const auto operations = parse_metrics(text);
    return operations ? metrics.take(*operations, module, "h") : operations.error();
  }

  HookMetrics metrics;
};

TEST_F(MetricsOfHooks, LastUnlessARunNamesTheirGroup) {
  ASSERT_TRUE(
      write(R"({"name": "runs", "add": 1} {"name": "items", "group": "g", "add": 2, "labels": {"of": "a\"b"}}
                       {"name": "alarm", "group": "other", "action": "set", "value": 7})"));
  EXPECT_THAT(metrics.text(), HasSubstr(R"(items{hook="h",module="m",of="a\"b"} 2)"));
  ASSERT_TRUE(write(R"({"name": "runs", "add": 1} {"name": "items", "group": "g", "set": 5})"));
  EXPECT_EQ(metrics.text(), R"(# TYPE alarm gauge
alarm{hook="h",module="m"} 7
# TYPE items gauge
items{hook="h",module="m"} 5
# TYPE runs counter
runs{hook="h",module="m"} 2
)");
  ASSERT_TRUE(write(R"({"group": "other", "action": "expire"} {"name": "global", "set": 1})", ""));
  EXPECT_THAT(metrics.text(), testing::AllOf(Not(HasSubstr("alarm")), HasSubstr(R"(global{hook="h"} 1)")));
}

TEST_F(MetricsOfHooks, MakeHistograms) {
  for (const int value : {1, 3, 9}) {
    ASSERT_TRUE(
        write(format(R"({{"name": "t", "action": "observe", "value": {}, "buckets": [1, 5]}})", value), ""));
  }
  EXPECT_EQ(metrics.text(), R"(# TYPE t histogram
t_count{hook="h"} 3
t_sum{hook="h"} 13
t_bucket{hook="h",le="1"} 1
t_bucket{hook="h",le="5"} 2
t_bucket{hook="h",le="+Inf"} 3
)");
}

TEST_F(MetricsOfHooks, AreAllRefusedForOneBadLine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"name: a", "not valid JSON"},
      {R"({"name": "a"})", "`action` must be"},
      {R"({"name": "a", "add": 1, "set": 1})", "both"},
      {R"({"set": 1})", "needs a `name`"},
      {R"({"name": "a b", "set": 1})", "cannot name a metric"},
      {R"({"name": "a", "action": "set", "value": "1"})", "`value` must be a number"},
      {R"({"name": "a", "add": -1})", "cannot go down"},
      {R"({"name": "a", "set": 1, "labels": {"a-b": "c"}})", "cannot name a label"},
      {R"({"name": "a", "set": 1, "labels": {"a": 1}})", "must be text"},
      {R"({"action": "expire"})", "needs a `group`"},
      {R"({"name": "a", "action": "observe", "value": 1, "buckets": [2, 1]})", "rising order"},
      {R"({"name": "a", "action": "observe", "value": 1, "buckets": [1], "group": "g"})",
       "cannot have a group"},
      {R"({"name": "good", "add": 1})", "good is a gauge already"}};
  for (const auto& [line, error] : cases) {
    const auto written = write(R"({"name": "good", "set": 1})"
                               "\n" +
                               line);
    ASSERT_FALSE(written) << line;
    EXPECT_EQ(written.error().line, 2) << line;
    EXPECT_THAT(written.error().why, HasSubstr(error));
  }
  EXPECT_EQ(metrics.text(), "");
}

TEST(JqFilters, GiveNullForNoOutputAndAListForSeveral) {
  JqInterpreter jq;
  EXPECT_EQ(jq.run("empty", "1").value(), "null");
  EXPECT_EQ(jq.run("{b: ., a: .}", "1").value(), R"({"a":1,"b":1})");
  EXPECT_EQ(jq.run(".[]", R"([1,"a\nb"])").value(), R"([1,"a\nb"])");
}

TEST(JqFilters, FailWithoutQuotingASecret) {
  JqInterpreter jq;
  EXPECT_THAT(jq.check(".a |").error().what, HasSubstr("does not compile: syntax error"));
  EXPECT_THAT(jq.check("nonesuch").error().what, HasSubstr("nonesuch/0 is not defined"));
  EXPECT_THAT(jq.run("(\"a\" * 10000) as $a | range(2000) | $a", "1").error().what,
              HasSubstr("more than the limit"));
  const JqError error = jq.run(". + 1", R"("hunter2")").error();
  EXPECT_THAT(explain(error, "jqFilter", kinds::kConfigMap.key("shop", "a")).notes.at(0),
              HasSubstr("hunter2"));
  const Diagnostic on_secret = explain(error, "jqFilter", kinds::kSecret.key("shop", "a"));
  EXPECT_THAT(on_secret.message + on_secret.notes.at(0), Not(HasSubstr("hunter2")));
}

TEST(JqFilters, LeaveLargeIntegersAsTheyWereInAPatchedObject) {
  const std::string text = R"({"changed":9007199254740993,"kept":[9007199254740993]})";
  Json patched = parse_json(JqInterpreter{}.run(".changed = 1", text).value()).value();
  restore_integers(patched, parse_json(text).value());
  EXPECT_EQ(to_json(patched), R"({"changed":1,"kept":[9007199254740993]})");
}

}  // namespace
}  // namespace keelson::modules
