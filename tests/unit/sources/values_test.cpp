#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/charts/chart_values.hpp"
#include "sources/sops/ciphertext.hpp"

namespace keelson::sources {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string kSealed = "ENC[AES256_GCM,data:AA+/,iv:AAAA,tag:AA==,type:str]";

struct Values : testing::Test {
  Result<ChartValues> gathered(const ChartOptions& options) {
    return gather_values(runtime, options, folder.path(),
                         [&](const std::string& file) { return os::read_file(file); });
  }

  ValueMask::Masked masked(const ChartOptions& options, std::string_view said) {
    const auto chart = chart_contents({{"Chart.yaml", "name: postgres"},
                                       {"values.yaml", "{kind: string, own: s3cr3t-default}"},
                                       {"templates/a.yaml", "{{ fail `give staging or production` }}"}},
                                      "db");
    return mask_for(chart.value(), gathered(options).value())(said);
  }

  os::Runtime runtime;
  test::Folder folder;
};

TEST_F(Values, CiphertextIsRefusedByEveryRouteThatNamesIt) {
  const std::string sealed = folder.write("sealed.yaml", format("db: {{users: ['{}']}}", kSealed));
  const std::vector<std::pair<ChartOptions, std::string>> cases{
      {{.values_files = {sealed}}, "db.users[0] in " + sealed},
      {{.values_files = {folder.write("two.yaml", "a: 1\n---\nb: " + kSealed)}}, "two.yaml"},
      {{.values = {"sops: {mac: x}"}}, "<values>"},
      {{.set_file = {"a=" + sealed}}, sealed},
      {{.set = {R"(a=ENC[AES256_GCM\,data:AAAA\,type:str])"}}, "a in --set"},
      {{.set_literal = {"a=" + kSealed}}, "a in --set-literal"}};
  for (const auto& [options, name] : cases) {
    const auto values = gathered(options);
    ASSERT_FALSE(values) << name;
    EXPECT_THAT(values.error().message, HasSubstr(name + " is encrypted"));
  }
  EXPECT_TRUE(
      gathered({.values = {"sops: {enabled: true}\nhint: 'ENC[AES256_GCM,data:...]'\n# " + kSealed}}));
}

TEST_F(Values, AChartsOwnCiphertextIsRefusedUnlessItIsReplaced) {
  const auto chart =
      chart_contents({{"Chart.yaml", "name: top"},
                      {"charts/db/Chart.yaml", "name: db"},
                      {"charts/db/values.yaml", format("password: {0}\nsops:\n  mac: {0}", kSealed)}},
                     "top")
          .value();
  const auto refused = check_default_values(chart, nullptr);
  ASSERT_FALSE(refused);
  EXPECT_THAT(refused.error().message, HasSubstr("db.password in top/charts/db/values.yaml"));
  EXPECT_TRUE(check_default_values(chart, parse_yaml("db: {password: plain}").value()));
}

TEST(Ciphertext, InAnObjectIsRefusedUnlessSomethingWillDecryptIt) {
  const auto refusal = [](std::string_view type, const std::string& rest) {
    const auto errors = refuse_ciphertext(
        read_manifests(format("{{apiVersion: {}, metadata: {{name: a}}, {}}}", type, rest), "in.yaml")
            .objects);
    return errors.empty() ? ""
                          : errors[0].where.file + errors[0].message.substr(errors[0].message.rfind(' '));
  };
  EXPECT_EQ(refusal("v1, kind: Secret", format("stringData: {{a: 'db://me:{}@db'}}", kSealed)),
            "in.yaml stringData.a");
  EXPECT_EQ(refusal("v1, kind: Secret", format("data: {{a: {}}}", base64_encode(kSealed))), "in.yaml data.a");
  EXPECT_EQ(refusal("a.test/v1, kind: Db", format("spec: ['{}']", kSealed)), "in.yaml spec[0]");
  EXPECT_EQ(refusal("a.test/v1, kind: Db", "sops: {mac: x}"), "in.yaml sops");
  EXPECT_EQ(refusal("a.test/v1, kind: SopsSecret", format("spec: ['{}'], sops: {{mac: x}}", kSealed)), "");
  EXPECT_EQ(
      refusal("v1, kind: ConfigMap", format("data: {{a: '{{a: {}, sops: {{lastmodified: x}}}}'}}", kSealed)),
      "");
}

TEST_F(Values, AreHiddenInHelmsErrorsHoweverTheyAreSpelt) {
  const ChartOptions options{
      .values = {R"({dsn: "postgres://shop:hunter2-hunter2@db/shop", word: 'a"b<c d', pin: 4711})"},
      .set = {"a=first-one,tail9,b=swordfish"}};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"cannot reach postgres://shop:hunter2-hunter2@db/shop", "cannot reach ***"},
      {"weak: hunter2-hunter2.", "weak: ***."},
      {"cannot unmarshal !!str `swordfi...`", "cannot unmarshal !!str `***...`"},
      {R"(got "a\"b<c d" or a\"b\u003cc d or a%22b%3Cc+d)", R"(got "***" or *** or ***)"},
      {"got " + base64_encode("me:swordfish"), "got ***"},
      {"pin 4711 at 14711", "pin *** at 14711"},
      {R"(key "tail9" has no value)", R"(key "***" has no value)"},
      {"got s3cr3t-default", "got ***"},
      {"at https://me:unknown@host/a", "at https://***@host/a"}};
  for (const auto& [said, shown] : cases) EXPECT_EQ(masked(options, said).text, shown);
  EXPECT_THAT(masked(options, "weak: hunter2").keys, ElementsAre("dsn"));
}

TEST_F(Values, LeaveWhatTheChartOrHelmSaysReadable) {
  const std::string said =
      "template: postgres/templates/a.yaml:1:3: give staging or production; expected string";
  EXPECT_EQ(masked({.values = {"{mode: production, image: postgres, note: a template}"}}, said).text, said);
  EXPECT_EQ(masked({.values = {"password: production"}}, "weak: production").text, "weak: ***");
}

}  // namespace
}  // namespace keelson::sources
