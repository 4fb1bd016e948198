#include "ops/preview/field_changes.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::ops {
namespace {

std::vector<std::string> fields_between(std::string_view before, std::string_view after) {
  std::vector<std::string> lines;
  for (const FieldChange& change : field_changes(parse_yaml(before).value(), parse_yaml(after).value()))
    lines.push_back(format("{}: {} > {}", change.path, change.before, change.after));
  return lines;
}

TEST(FieldChanges, NameTheInnermostFieldsThatDiffer) {
  EXPECT_THAT(fields_between("{data: {a.ini: x, b: 1}, env: [{name: A, value: 1}], args: [a, b]}",
                             "{data: {a.ini: z}, env: [{name: B}, {name: A, value: 2}], args: [a, c]}"),
              testing::ElementsAre(R"(args[1]: "b" > "c")", R"(data["a.ini"]: "x" > "z")", "data.b: 1 > ",
                                   "env[name=A].value: 1 > 2", R"(env[name=B]:  > {"name":"B"})"));
}

TEST(FieldChanges, GiveAListWholeIfItsOrderOrLengthIsWhatDiffers) {
  EXPECT_THAT(fields_between("{a: [{name: x}, {name: z}], b: [1]}", "{a: [{name: z}, {name: x}], b: [1, 2]}"),
              testing::ElementsAre(testing::StartsWith("a: [{"), "b: [1] > [1,2]"));
}

}  // namespace
}  // namespace keelson::ops
