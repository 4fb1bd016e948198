#include "base/encoding.hpp"

#include <filesystem>
#include "e2e/charts.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class ChartLife : public ChartFixture {
 protected:
  static constexpr const char* kRandom =
      "apiVersion: v1\nkind: Secret\nmetadata: {name: login}\nstringData: {password: '{{ randAlphaNum 20 "
      "}}'}\n";

  Ran apply(const Words& more = {}) {
    Words words{"apply", "--name", "shop", "--chart", "c"};
    words.insert(words.end(), more.begin(), more.end());
    return keelson(words);
  }
  Ran helm(Words words) {
    words.push_back("--namespace=" + ns());
    return run("helm", words);
  }
  std::string password() {
    return base64_decode(text_at(get("Secret", "login"), "data.password")).value_or("");
  }
  std::string note() { return string_at(get("ConfigMap", "note"), "data.text"); }
};

TEST_F(ChartLife, TheSameInputNeedsNoHelmUntilWhatItLooksUpChanges) {
  put("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: $NS}, data: {key: one}}");
  chart("c",
        {{"templates/secret.yaml", kRandom},
         {"templates/note.yaml",
          note_text(R"({{ (lookup "v1" "ConfigMap" "$NS" "theirs").data.key }} {{ .Release.Revision }})")}});
  ASSERT_TRUE(succeeded(apply({"--set", "a=1"})));
  const std::string first = password();

  mark();
  environment["PATH"] = folder();
  ASSERT_TRUE(succeeded(apply({"--set", "a=1"})));
  ASSERT_TRUE(succeeded(apply({"--reuse-values"})));
  EXPECT_THAT(writes(), IsEmpty());
  environment.erase("PATH");

  patch("ConfigMap", "theirs", "{data: {key: two}}");
  ASSERT_TRUE(succeeded(apply({"--set", "a=1", "--keep-generated"})));
  EXPECT_EQ(note(), "two 2");
  EXPECT_EQ(password(), first);

  const Ran again = apply({"--set", "a=1", "--rerender"});
  EXPECT_THAT(again.err,
              AllOf(HasSubstr("generated-value"), HasSubstr("password of Secret"), Not(HasSubstr(first))));
  EXPECT_NE(password(), first);
}

// Discovery does not list an aggregated API that has no kinds, so only the record knows of it.
TEST_F(ChartLife, AChartThatAsksForItsOwnAggregatedApiIsNotRenderedAgain) {
  chart("c", {{"templates/note.yaml", note_text(R"({{ .Capabilities.APIVersions.Has "$NS.test/v1" }})")},
              {"templates/api.yaml", R"(
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.$NS.test}
spec: {group: $NS.test, version: v1, groupPriorityMinimum: 100, versionPriority: 100}
)"}});
  ASSERT_TRUE(succeeded(apply()));
  EXPECT_EQ(note(), "true");
  environment["PATH"] = folder();
  EXPECT_TRUE(succeeded(apply()));
  EXPECT_TRUE(succeeded(keelson({"delete", "--name", "shop"})));
}

TEST_F(ChartLife, WhatARunSkippedIsRenderedByTheNext) {
  chart("c", {{"templates/note.yaml", note_text("a")}, {"templates/widget.yaml", instance_text("Widget")}});
  ASSERT_TRUE(succeeded(apply({"--skip-missing"})));
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, crd_text("Widget"))));
  ASSERT_TRUE(succeeded(apply()));
  EXPECT_TRUE(exists("Widget.$GROUP", "one"));
}

TEST_F(ChartLife, TakingOverHelmsObjectsCanKeepTheirGeneratedValuesAndHidesThemInTheNotes) {
  chart("c", {{"templates/secret.yaml", kRandom},
              {"templates/NOTES.txt",
               R"(Log in with {{ ((lookup "v1" "Secret" "$NS" "login").data).password }} now.)"}});
  ASSERT_TRUE(succeeded(helm({"install", "shop", "c"})));
  const std::string helms = password();
  const Ran ran = apply({"--keep-generated"});
  ASSERT_TRUE(succeeded(ran));
  EXPECT_EQ(password(), helms);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("owned-by-another-tool"), HasSubstr("Log in with *** now.")));
}

TEST_F(ChartLife, TheNotesHideASecretThatTheChartOnlyLooksUp) {
  put("{apiVersion: v1, kind: Secret, metadata: {name: theirs, namespace: $NS}, stringData: {key: "
      "hunter22}}");
  chart("c", {{"templates/note.yaml", note_text("a")},
              {"templates/NOTES.txt",
               R"(Use {{ (lookup "v1" "Secret" "$NS" "theirs").data.key | b64dec }} here.)"}});
  EXPECT_THAT(apply().err, HasSubstr("Use *** here."));
}

TEST_F(ChartLife, ATestThatFailsRollsTheUpgradeBackAndLeavesNothingAfterADelete) {
  chart("c", {{"templates/note.yaml", note_text("{{ .Values.behavior }}")}, {"templates/test.yaml", R"(
apiVersion: v1
kind: Pod
metadata:
  name: probe
  annotations: {helm.sh/hook: test, sandbox.keelson.dev/behavior: "{{ .Values.behavior }}"}
spec: {restartPolicy: Never, containers: [{name: probe, image: example.test/probe}]}
)"}});
  ASSERT_TRUE(succeeded(apply({"--set", "behavior=complete", "--test"})));
  EXPECT_EQ(apply({"--set", "behavior=fail", "--test", "--rollback-on-failure"}).code, 1);
  EXPECT_EQ(note(), "complete");
  ASSERT_TRUE(succeeded(keelson({"test", "--name", "shop"})));
  ASSERT_TRUE(succeeded(keelson({"delete", "--name", "shop"})));
  EXPECT_FALSE(exists("Pod", "probe"));
}

TEST_F(ChartLife, HelmGoesOnFromAnAppThatItOnceHad) {
  chart("c", {{"templates/note.yaml", note_text("{{ .Values.word }} {{ .Release.Revision }}")}});
  ASSERT_TRUE(succeeded(helm({"install", "shop", "c", "--set", "word=a"})));
  ASSERT_TRUE(succeeded(keelson({"adopt", "--helm", "shop"})));
  ASSERT_TRUE(succeeded(apply({"--set", "word=b"})));
  ASSERT_TRUE(succeeded(keelson({"forget", "--name", "shop", "--to-helm"})));
  EXPECT_EQ(list("Secret", "owner=helm,status=deployed").size(), 1);
  ASSERT_TRUE(succeeded(helm({"upgrade", "shop", "c", "--reuse-values"})));
  EXPECT_EQ(note(), "b 3");
}

TEST_F(ChartLife, TheFieldsOfAProgramBuiltOnHelmAreTakenOver) {
  put(R"({apiVersion: v1, kind: ConfigMap, data: {text: a, old: b}, metadata: {name: note, namespace: $NS,
          annotations: {meta.helm.sh/release-name: shop, meta.helm.sh/release-namespace: $NS}}})",
      "deployer");
  chart("c", {{"templates/note.yaml", note_text("a")}});
  const Ran ran = apply();
  ASSERT_TRUE(succeeded(ran));
  EXPECT_THAT(ran.err, Not(HasSubstr("owned-by-another-tool")));
  EXPECT_TRUE(at(get("ConfigMap", "note"), "data.old").is_null());
}

TEST_F(ChartLife, UnknownFieldsStopTheRunBeforeAnyWriteOrAreLeftOut) {
  chart("c", {{"templates/note.yaml", note_text("a")},
              {"templates/crd.yaml", crd_text("Widget")},
              {"templates/widget.yaml", instance_text("Widget", "size: 1, colour: red")},
              {"templates/service.yaml", R"(
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [null, {port: 80, typo: 1, another: 2}]}
)"}});
  const Ran refused = apply();
  EXPECT_EQ(refused.code, 1);
  EXPECT_THAT(refused.err,
              AllOf(HasSubstr("service.yaml"), HasSubstr(".spec.colour"), HasSubstr("--validate=warn")));
  EXPECT_THAT(writes(), IsEmpty());

  const Ran warned = apply({"--validate=warn"});
  ASSERT_TRUE(succeeded(warned));
  EXPECT_THAT(warned.err, HasSubstr(".spec.ports.another"));
  EXPECT_EQ(items_at(get("Service", "web"), "spec.ports").size(), 1);
  EXPECT_TRUE(exists("Widget.$GROUP", "one"));
}

TEST_F(ChartLife, CheckSparesAChartKubectlsWarningsAndSuggestsAValueOfTheRightType) {
  chart("c", {{"values.yaml", "gadget: small"},
              {"templates/crd.yaml", crd_text("Widget")},
              {"templates/widget.yaml", instance_text("Widget")},
              {"templates/gadget.yaml", only_if(".Values.gadget", instance_text("Gadget"))}});
  EXPECT_THAT(keelson({"check", "--chart", "c"}).text(),
              AllOf(HasSubstr("(--set gadget=)"), Not(HasSubstr("kubectl"))));
  EXPECT_TRUE(succeeded(keelson({"check", "--chart", "c", "--set", "gadget="})));
}

TEST_F(ChartLife, WhatOnlyKappCanDoIsRefusedByName) {
  const Ran ran = keelson({"apply", "-f", "-"}, R"(
{apiVersion: kapp.k14s.io/v1alpha1, kind: Config, metadata: {name: kapp}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: note, annotations: {kapp.k14s.io/versioned: ""}}}
)");
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, AllOf(HasSubstr("settings for kapp"), HasSubstr("kapp.k14s.io/versioned")));
  EXPECT_THAT(writes(), IsEmpty());
}

TEST_F(ChartLife, ReusingValuesIsRefusedIfTheyWouldBeDropped) {
  chart("c", {{"templates/note.yaml", note_text("{{ .Values.a }}")}});
  chart("moved/c", {{"templates/note.yaml", note_text("{{ .Values.a }}")}});
  std::filesystem::copy_file(folder() / "c/Chart.yaml", folder() / "moved/c/Chart.yaml",
                             std::filesystem::copy_options::overwrite_existing);
  ASSERT_TRUE(succeeded(apply({"--set", "a=1"})));
  const Ran ran =
      keelson({"apply", "--name", "shop", "--chart", "moved/c", "--release", "other", "--reuse-values"});
  EXPECT_THAT(ran.err, HasSubstr("no values for release other"));
  EXPECT_EQ(note(), "1");
}

}  // namespace
}  // namespace keelson::e2e
