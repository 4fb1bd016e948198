#include "engine/apply/write_errors.hpp"

#include <gmock/gmock.h>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "engine/apply/leftovers.hpp"
#include "engine/run/redactor.hpp"
#include "manifest/kinds.hpp"
#include "support/widgets.hpp"

namespace keelson::engine {
namespace {

using cluster::Fault;
using test::widgets::yaml;

cluster::Error error_with(Fault fault, std::string_view causes, std::string message = {}) {
  return {fault, 422, std::move(message), at(yaml(format("causes: {}", causes)), "causes")};
}

TEST(Refusal, IsFinalUnlessSomethingMayYetCureIt) {
  for (const Fault fault :
       {Fault::WebhookDown, Fault::ApiDown, Fault::Terminating, Fault::NamespaceMissing}) {
    EXPECT_EQ(retry_window({fault}, {}), std::nullopt);
  }
  for (const Fault fault : {Fault::Denied, Fault::Immutable, Fault::TooLarge, Fault::FieldConflict}) {
    EXPECT_EQ(retry_window({fault}, {.schema = true, .rbac = true}), 0s);
  }
  EXPECT_EQ(retry_window({Fault::Invalid}, {.rbac = true}), 0s);
  EXPECT_GT(retry_window({Fault::Invalid}, {.schema = true}), 0s);
  EXPECT_EQ(retry_window({Fault::Forbidden}, {.schema = true}), 0s);
  EXPECT_GT(retry_window({Fault::Forbidden}, {.rbac = true}), 0s);
}

TEST(Refusal, OfAnImmutableChangeNamesTheFieldAndOffersOnlyASafeCure) {
  const auto error =
      error_with(Fault::Immutable, "[{field: spec.template}]",
                 format("spec.template: Invalid value: {}: field is immutable", std::string(900, 'x')));
  const Diagnostic job = explain_refusal(kinds::kJob.key("a", "setup"), error, "apply").diagnostic;
  EXPECT_EQ(job.message, "spec.template of Job a/setup cannot be changed in place");
  EXPECT_THAT(job.notes, testing::ElementsAre("spec.template: field is immutable"));
  EXPECT_THAT(job.help, testing::HasSubstr("--replace job.batch/setup"));
  EXPECT_EQ(explain_refusal(kinds::kCrd.key("", "a"), error, "apply").diagnostic.help,
            "put the old value back");
}

TEST(Refusal, OfAConflictReportsAllButEarlierInstallers) {
  const auto conflict = error_with(Fault::FieldConflict, R"([
    {field: .spec.replicas, message: 'conflict with "kubectl-edit" using apps/v1'},
    {field: .spec.paused, message: 'conflict with "helm"'}])");
  EXPECT_THAT(overridden_fields(conflict), testing::ElementsAre("spec.replicas (from kubectl-edit)"));
}

TEST(Refusal, ByADefaultClearsItUnlessTheManifestSetsIt) {
  const auto error = error_with(
      Fault::Invalid, "[{field: spec.strategy.rollingUpdate, message: may not be specified when Recreate}]");
  const Json manifest = yaml("{apiVersion: apps/v1, kind: Deployment, spec: {strategy: {type: Recreate}}}");
  const Json live =
      yaml("{apiVersion: apps/v1, kind: Deployment, spec: {strategy: {rollingUpdate: {a: 1}}}}");
  EXPECT_EQ(patch_for_blocking_defaults(manifest, live, error, true),
            yaml("spec: {strategy: {type: Recreate, rollingUpdate: null}}"));
  EXPECT_EQ(patch_for_blocking_defaults(live, live, error, true), Json());
}

TEST(Refusal, LeadsToReplacingOnlyWhatHoldsNeitherDataNorWork) {
  const std::vector<std::pair<std::string, bool>> cases{
      {"batch/v1, kind: Job, status: {conditions: [{type: Failed, status: 'True'}]}", true},
      {"batch/v1, kind: Job, status: {active: 1}", false},
      {"v1, kind: Pod, status: {phase: Succeeded}", true},
      {"v1, kind: Pod, status: {phase: Running}", false},
      {"rbac.authorization.k8s.io/v1, kind: RoleBinding", true},
      {"example.com/v1, kind: RoleBinding", false},
      {"v1, kind: PersistentVolumeClaim", false},
      {"v1, kind: Secret", false}};
  for (const auto& [text, is_safe] : cases) {
    EXPECT_EQ(safety::is_safe_to_replace(yaml(format("{{apiVersion: {}}}", text))), is_safe) << text;
  }
}

std::string masked(std::string_view value, std::string text) {
  Redactor redactor;
  redactor.learn(JsonObject{{"data", JsonObject{{"key", base64_encode(value)}}}});
  return redactor(std::move(text));
}

TEST(Redaction, MasksAValueHoweverItIsSpelt) {
  for (const std::string spelling : {"a \"b\"/c", "a \\\"b\\\"/c", "YSAiYiIvYw==", "a%20%22b%22%2Fc",
                                     "97 32 34 98 34 47 99", "0x61, 0x20, 0x22, 0x62, 0x22, 0x2f, 0x63"}) {
    EXPECT_EQ(masked("a \"b\"/c", format("got [{}] twice: {}", spelling, spelling)), "got [***] twice: ***");
  }
}

TEST(Redaction, MasksOneLineOfAFile) {
  EXPECT_EQ(masked("[db]\n  password = swordfish\nport = 5432\n", "bad: password = swordfish"), "bad: ***");
}

TEST(Redaction, MasksAShortValueOnlyAsAWholeWord) {
  EXPECT_EQ(masked("1", "1 of 10 on port 8081"), "*** of 10 on port 8081");
  EXPECT_EQ(masked("", "nothing to hide"), "nothing to hide");
}

TEST(Redaction, TellsApartManyValuesThatStartAlike) {
  Redactor redactor;
  for (int i = 0; i < 1000; ++i) redactor.learn_value(format("password-{}!", i));
  EXPECT_EQ(redactor("password-7! password-777! password-7777! password-"),
            "*** *** password-7777! password-");
  EXPECT_THAT(redactor.values_in("password-7!" + base64_encode("password-12!")),
              testing::ElementsAre("password-12!", "password-7!"));
}

TEST(Redaction, LeavesAKeyReadableThoughAValueIsPartOfIt) {
  Redactor redactor;
  redactor.learn(JsonObject{{"stringData", JsonObject{{"admin-user", "admin"}, {"same", "same"}}}});
  EXPECT_EQ(redactor("{.data.admin-user} is admin, not admin-2 or same"),
            "{.data.admin-user} is ***, not ***-2 or ***");
}

TEST(Redaction, MasksWhatIsLearntOrFitsOnlyLater) {
  Redactor redactor;
  redactor.learn_value("a rather long value");
  EXPECT_EQ(redactor("short"), "short");
  redactor.learn_value("short");
  EXPECT_EQ(redactor("short: " + base64_encode("a rather long value")), "***: ***");
}

TEST(Redaction, LeavesNoPartOfValuesThatOverlap) {
  Redactor redactor;
  redactor.learn(yaml("stringData: {a: abcdefgh, b: efghijkl}"));
  EXPECT_EQ(redactor("<abcdefghijkl>"), "<***>");
}

}  // namespace
}  // namespace keelson::engine
