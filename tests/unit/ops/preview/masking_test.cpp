#include "ops/preview/masking.hpp"

#include <gmock/gmock.h>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::ops {
namespace {

TEST(DecryptedValues, AreHiddenInAnyKindWithWhatTheyReplace) {
  Json before = parse_yaml("{metadata: {name: shop}, env: [{name: A, value: earlier}], pin: 4711}").value();
  Json after =
      parse_yaml(format("{{metadata: {{name: shop}}, env: [{{name: B, value: open}}, {{name: A, value: "
                        "'db://hunter2@a'}}], pin: 4711, auth: {}}}",
                        base64_encode("me:hunter2")))
          .value();
  mask_object(before, after, decrypted_in({{.details = {.decrypted = {"hunter2", "4711", "shop"}}}}));
  EXPECT_EQ(to_json(before),
            R"x({"metadata":{"name":"shop"},"env":[{"name":"A","value":"*** (before)"}],"pin":"***"})x");
  EXPECT_EQ(to_json(after), R"x({"metadata":{"name":"shop"},"env":[{"name":"B","value":"open"},)x"
                            R"x({"name":"A","value":"*** (after)"}],"pin":"***","auth":"***"})x");
}

TEST(AChartsValues, AreHiddenIfTheyWentIntoASecret) {
  const Object secret = make_object(
      parse_yaml(
          format("{{apiVersion: v1, kind: Secret, data: {{url: {}, raw: eHl6}}, stringData: {{pin: '47'}}}}",
                 base64_encode("db://me:p%40ss@host")))
          .value());
  Json values =
      parse_yaml("{db: {word: p@ss}, list: [eHl6, 47, 4], sealed: hunter2, colour: green, wanted: true}")
          .value();
  mask_values(values, decrypted_in({{.details = {.decrypted = {"hunter2"}}}}), {secret});
  EXPECT_EQ(to_json(values),
            R"({"db":{"word":"***"},"list":["***","***",4],"sealed":"***","colour":"green","wanted":true})");
}

TEST(AChartsValues, AreNotHiddenForADigitInACertificate) {
  const std::string line = "AB/3/" + std::string(59, 'A');
  const Object secret = make_object(
      JsonObject{{"apiVersion", "v1"}, {"kind", "Secret"}, {"stringData", JsonObject{{"tls.crt", line}}}});
  Json values = JsonObject{{"replicas", 3}};
  mask_values(values, {}, {secret});
  EXPECT_EQ(to_json(values), R"({"replicas":3})");
}

}  // namespace
}  // namespace keelson::ops
