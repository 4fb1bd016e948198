#include "check/split.hpp"

#include "unit/check/samples.hpp"

namespace keelson::check {
namespace {

using namespace samples;
using namespace test;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Split cut(std::string_view yaml, const Assumptions& assumptions = {}) {
  return cut_for_kubectl(read(yaml), assumptions, "").value();
}

// The kinds in each file: "Namespace ConfigMap | Widget".
std::string layout(const Split& split) {
  std::vector<std::string> files;
  for (const SplitFile& file : split.files) {
    if (file.objects == 0) continue;
    std::vector<std::string> kinds;
    for (const Object& object : read(file.text)) kinds.push_back(object.key.kind);
    files.push_back(join(kinds, " "));
  }
  return join(files, " | ");
}

TEST(Split, StartsAFileOnlyWhereKubectlMustWait) {
  const std::string backend = text({deployment("default", "hook"), service("default", "hook")});
  const Object pod = object_of("v1", "Pod", "shop", "a");
  const std::vector<std::pair<std::string, std::string_view>> cases{
      {text({config_map("shop", "a"), namespace_named("shop")}), "Namespace ConfigMap"},
      {text({instance("Widget", "", "a"), crd("Widget"), config_map("", "a")}),
       "CustomResourceDefinition ConfigMap | Widget"},
      {controller("example.com", "widgets") + text({crd("Widget")}),
       "CustomResourceDefinition ServiceAccount ClusterRole ClusterRoleBinding Deployment"},
      {text({config_map("default", "a"), webhook("default", "hook", "", "configmaps")}) + backend,
       "ValidatingWebhookConfiguration Deployment Service | ConfigMap"},
      {text({webhook("default", "hook", "", "pods")}) + backend,
       "Deployment Service | ValidatingWebhookConfiguration"},
      {text({pod, namespace_named("shop")}), "Namespace | Pod"},
  };
  for (const auto& [yaml, expected] : cases) EXPECT_EQ(layout(cut(yaml)), expected);
}

TEST(Split, WaitsBetweenFilesAndDeletesThemInReverse) {
  const Split split =
      cut_for_kubectl(read(text({instance("Widget", "", "a"), crd("Widget")})), {}, "it's here").value();
  EXPECT_THAT(split.install,
              ElementsAre("kubectl apply -f 'it'\\''s here'/01.yaml",
                          "kubectl wait --for=condition=Established --timeout=600s crd/widgets.example.com",
                          "kubectl apply -f 'it'\\''s here'/02.yaml"));
  EXPECT_THAT(split.uninstall, ElementsAre(HasSubstr("02.yaml"), HasSubstr("01.yaml")));
}

TEST(Split, PutsAnOperatorBeforeWhatItFinalizes) {
  // The webhook pushes the operator into the second file, where the Widget could otherwise be.
  const Object hook = set_hook(webhook("default", "hook", "apps", "deployments"), "objectSelector",
                               "{matchLabels: {seen: 'yes'}}");
  Objects objects = read(controller("example.com", "widgets"));
  objects.back() = set(objects.back(), "metadata.labels", "{seen: 'yes'}");
  const Split split = cut(text(objects) + text({crd("Widget"), instance("Widget", "", "a"), hook,
                                                deployment("default", "hook"), service("default", "hook")}));
  EXPECT_THAT(layout(split), testing::EndsWith("| Deployment | Widget"));
}

TEST(Split, DeletesAGuardBeforeItsBackend) {
  const Split split =
      cut(text({deployment("default", "hook"), service("default", "hook"), config_map("default", "a"),
                guarding_deletes(webhook("default", "hook", "", "configmaps"))}));
  EXPECT_THAT(split.uninstall,
              ElementsAre(HasSubstr("validatingwebhookconfiguration"), HasSubstr("01.yaml")));
}

TEST(Split, NeverDeletesASystemNamespace) {
  const Split split = cut(text({config_map("kube-system", "a"), namespace_named("kube-system")}));
  EXPECT_EQ(layout(split), "Namespace | ConfigMap");
  EXPECT_THAT(split.uninstall, ElementsAre(HasSubstr("02.yaml")));
}

TEST(Split, KeepsTextAndComments) {
  const std::string list = R"(---
kind: List
apiVersion: v1
items:
# One.
- {apiVersion: v1, kind: Secret, metadata: {name: a}}
- {apiVersion: v1, kind: Secret, metadata: {name: b}}
)";
  const std::vector<std::string> pieces{
      "# A licence.\n---\n", "--- # About the map.\n",
      "apiVersion:   v1  # Spaced out.\nkind: ConfigMap\nmetadata: {name: 'a'}\ndata:\n  text: |+\n    x\n\n",
      list, "---\n# The end.\n"};
  const Split split = cut(join(pieces, ""));
  const std::string& written = split.files.front().text;
  for (const std::string& kept :
       {std::string{"# A licence.\n# About the map.\n"}, pieces[2], pieces[3], pieces[4]}) {
    EXPECT_THAT(written, HasSubstr(kept));
  }
  EXPECT_EQ(text(read(written)), text(read(join(pieces, ""))));
  EXPECT_THAT(split.warnings, IsEmpty());
  EXPECT_TRUE(split.files.front().holds_secrets);
}

TEST(Split, WritesJsonSoThatItReadsTheSameAmongYaml) {
  const std::string_view json = R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"},)"
                                R"( "data": {"a": "\/\ud83d\ude00"}})";
  const std::string written = cut(json).files.front().text;
  EXPECT_THAT(written, Not(HasSubstr("\\/")));
  EXPECT_EQ(read(written).at(0).body, read(json).at(0).body);
}

TEST(Split, ChangesOnlyWhatKubectlWouldFailOn) {
  const Split converted = cut(text({object_of("batch/v1beta1", "CronJob", "", "a")}));
  EXPECT_THAT(codes(converted.warnings), ElementsAre("document-rewritten"));
  EXPECT_EQ(read(converted.files.front().text).at(0).api_version(), "batch/v1");
  EXPECT_EQ(read(converted.files.front().text).at(0).key.ns, "");

  const Object placeholder =
      set(crd("Widget"), "spec.conversion.webhook.clientConfig", "{url: 'https://a', caBundle: Cg==}");
  const Split mended = cut(text({placeholder}) + "# Kept.\n" + text({instance("Widget", "", "a")}));
  EXPECT_THAT(mended.files.front().text, testing::AllOf(HasSubstr("# Kept."), Not(HasSubstr("caBundle"))));

  EXPECT_THAT(cut(text({large_config_map()})).install, ElementsAre(HasSubstr("--server-side")));
}

TEST(Split, CarriesTheDefaultNamespace) {
  EXPECT_THAT(cut(text({config_map("", "a")}), {.ns = "shop"}).install,
              ElementsAre("kubectl apply -n shop -f 01.yaml"));

  const Split mixed =
      cut(text({config_map("", "a")}) + "# Kept.\n" + text({config_map("other", "b")}), {.ns = "shop"});
  EXPECT_THAT(mixed.install, ElementsAre("kubectl apply -f 01.yaml"));
  EXPECT_EQ(read(mixed.files.front().text).at(0).key.ns, "shop");
  EXPECT_THAT(mixed.files.front().text, HasSubstr("# Kept."));
}

TEST(Split, WritesInTheNamespaceThatASourceWasGiven) {
  Objects objects =
      read(text({config_map("", "a")}) + "# Kept.\n---\n" +
           "{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: Secret, metadata: {name: a}}]}");
  for (Object& object : objects) object.set_namespace("shop");
  const std::string written = cut_for_kubectl(objects, {}, "").value().files.front().text;
  EXPECT_EQ(read(written).at(0).key.ns, "shop");
  EXPECT_EQ(read(written).at(1).key.ns, "shop");
  EXPECT_THAT(written, HasSubstr("# Kept."));
}

TEST(Split, LeavesOutHooksThatAnInstallDoesNotRun) {
  const Split split =
      cut(text({set(job("", "a"), "metadata.annotations", "{helm.sh/hook: pre-delete}"),
                set(secret("", "a"), "metadata.annotations", "{helm.sh/hook: 'pre-upgrade, pre-install'}")}));
  EXPECT_EQ(layout(split), "Secret");
  EXPECT_THAT(codes(split.warnings), ElementsAre("hook-left-out"));
}

TEST(Split, RefusesWhatCouldNotInstall) {
  const auto errors_of = [](std::string_view yaml) {
    return codes(cut_for_kubectl(read(yaml), {}, "").error());
  };
  EXPECT_THAT(errors_of(text({instance("Widget", "", "a")})), ElementsAre("missing-kind"));
  EXPECT_THAT(errors_of(text({strict_crd(), set(instance("Widget", "", "a"), "spec.size", "9")})),
              ElementsAre("invalid-instance"));
  EXPECT_THAT(errors_of("{apiVersion: v1, kind: Secret, metadata: {generateName: a-}}"),
              Contains("kubectl-generate-name"));
}

}  // namespace
}  // namespace keelson::check
