#include "report/diff_comment.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"

namespace keelson::report {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

Difference new_image(const std::string& component, int number) {
  return {.change = {.object = {"apps", "Deployment", "shop", format("d{}", number)},
                     .action = Action::Configured,
                     .component = component},
          .before = "image: a:1\n",
          .after = "image: a:2\n",
          .fields = {{"spec.template.spec.containers[name=main].image", R"("a:1")", R"("a:2")"}}};
}

TEST(DiffComment, KeepsTheEndsOfLongNamesAndSaysASchemaOnce) {
  Diff diff{.differences = {new_image("front", 0)}};
  diff.differences[0].fields = {
      {"spec.template.spec.containers[name=main].image", R"("a.test/team/shop-admission-webhooks:2.18.0")",
       R"("a.test/team/shop-admission-webhooks:2.20.2")"},
      {"spec.template.spec.affinity.podAntiAffinity.required.topologyKey", R"("a")", R"("b")"},
      {"spec.versions[name=v1].schema.openAPIV3Schema.properties.a.minimum", "", "1"},
      {"spec.versions[name=v1].schema.openAPIV3Schema.properties.b.minimum", "", "2"}};
  EXPECT_THAT(markdown_of(diff), ContainsRegex("image +[.]{3}:2.18.0 +[.]{3}:2.20.2 [^\n]*\n"
                                               "[.]{3}required.topologyKey +a +b [^\n]*\n"
                                               "openAPIV3Schema [^\n]*\n```"));
}

TEST(DiffComment, PutsLossesFirstAndSaysARepeatedChangeOnce) {
  Diff diff{.app = {"shop", "web"}, .charts = {{"front", "nginx", "1.0", "2.0"}}};
  for (int i = 0; i < 40; ++i) diff.differences.push_back(new_image("front", i));
  diff.differences.push_back({.change = {.object = {"", "Secret", "shop", "login"},
                                         .action = Action::Pruned,
                                         .loses = "the value of pin",
                                         .component = "rear"},
                              .before = "kind: Secret\n"});
  EXPECT_THAT(markdown_of(diff),
              ContainsRegex("1 to prune, 40 to change.*lost for good.*`Secret shop/login`: the value of pin"
                            ".*nginx 1.0 → 2.0.*image +a:1 +a:2 +40 objects.*<details>"));
}

TEST(DiffComment, SaysSoIfNothingChangesOrTheApplyWouldFail) {
  EXPECT_THAT(markdown_of({}), HasSubstr("No changes"));
  const std::string refused =
      markdown_of({.outcome = {.failures = {{{.code = "refused", .message = "no"}}}}});
  EXPECT_THAT(refused, testing::AllOf(HasSubstr("would be refused"), testing::Not(HasSubstr("No changes"))));
}

TEST(DiffComment, FitsWhateverItIsGivenAndClosesEveryFold) {
  std::mt19937 random{1};
  for (const unsigned components : {1U, 12U, 700U}) {
    Diff diff;
    for (int i = 0; i < 700; ++i) {
      Difference difference = new_image(format("part-{}", random() % components), i);
      difference.after += std::string(random() % 2000, i % 2 == 0 ? '`' : '&') + "\n";
      difference.change.detail = difference.change.loses = std::string(random() % 400, '<');
      diff.differences.push_back(std::move(difference));
    }
    const std::string comment = markdown_of(diff);
    EXPECT_LE(comment.size(), kLongestComment);
    EXPECT_THAT(comment, ContainsRegex("@@ -1 .*</details>\n\n(And [0-9]+ more components[^<]*)?$"))
        << components;
  }
}

TEST(DiffComment, ShowsTheStartOfAnObjectThatIsTooLargeForIt) {
  Difference large{.change = {.object = {"", "ConfigMap", "shop", "large"}, .action = Action::Created}};
  for (int i = 0; i < 10'000; ++i) large.after += "key: value\n";
  const std::string comment = markdown_of({.differences = {large}});
  EXPECT_LE(comment.size(), kLongestComment);
  EXPECT_THAT(comment, HasSubstr("+key: value\n# ... and "));
  EXPECT_THAT(comment, testing::Not(HasSubstr("more objects")));
}

}  // namespace
}  // namespace keelson::report
