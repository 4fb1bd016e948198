#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/text.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kind_advice.hpp"
#include "sources/charts/chart_output.hpp"
#include "sources/charts/earlier_install.hpp"
#include "sources/charts/input_digest.hpp"
#include "sources/charts/template_text.hpp"
#include "sources/load.hpp"

namespace keelson::sources {
namespace {

using testing::ElementsAre;

TEST(TemplateGuards, AreTheValuesAroundALine) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{{- if .Values.a.on }}", "a.on=yes"},
      {"{{ if not .Values.off -}}", "off=no"},
      {"{{ if and (.Values.a) (not $.Values.b) }}", "a=yes b=no"},
      {"{{ if or .Values.a .Values.b }}", "a=? b=?"},
      {"{{ if not (and .Values.a .Values.b) }}", "a=? b=?"},
      {R"({{ if eq .Values.mode "x" }})", "mode=?"},
      {"{{ with .Values.agent }}\n{{ if .enabled }}", "agent=? agent.enabled=yes"},
      {"{{ $m := .Values.mon }}{{ if $m.on }}", "mon.on=yes"},
      {"{{ range .Values.list }}{{ if .on }}", "list=?"},
      {"{{ if .Values.a }}{{ else if .Values.b }}", "a=no b=yes"},
      {"{{ if .Values.a }}{{ end }}{{/* {{ if .Values.b }} */}}", ""},
      {"{{ end }}{{ else }}{{}}{{ if", ""},
  };
  for (const auto& [head, expected] : cases) {
    const std::string text = head + "\nkind: X\n";
    std::vector<std::string> found;
    for (const Guard& guard : guards_at(text, lines_setting(text, "kind", "X", Indent::None).at(0))) {
      const bool is_known = guard.needs != Guard::Needs::Unknown;
      found.push_back(format("{}={}", guard.value,
                             !is_known                           ? "?"
                             : guard.needs == Guard::Needs::True ? "yes"
                                                                 : "no"));
    }
    EXPECT_EQ(join(found, " "), expected) << head;
  }
}

constexpr const char* kAgentCrdText = R"(kind: CustomResourceDefinition
spec:
  group: example.com
  names:
    kind: Agent
)";
constexpr const char* kAgentText = "apiVersion: example.com/v1\nkind: Agent\nmetadata: {name: a}\n";

// The Agent of a chart that has these other files, and that rendered nothing else.
Object agent_of(FileTree files) {
  files.emplace("Chart.yaml", "name: top");
  files["templates/agent.yaml"] = format("{{{{ if .Values.watch }}}}\n{}{{{{ end }}}}", kAgentText);
  const auto chart = chart_contents(std::move(files), "here", "here").value();
  return read_chart_output(chart, {{"top/templates/agent.yaml", kAgentText}}).objects.at(0);
}

TEST(ChartAdvice, PointsAtTheTemplateAndItsSwitch) {
  const Object agent = agent_of({});
  EXPECT_EQ(agent.where, (Location{"here/templates/agent.yaml", 3}));
  ASSERT_TRUE(agent.kind_advice);
  EXPECT_THAT(agent.kind_advice->ways_to_drop, ElementsAre("watch=false"));
  EXPECT_THAT(agent.kind_advice->ways_to_define, ElementsAre());
}

TEST(ChartAdvice, NamesEveryValueThatKeepsTheCrdOut) {
  const std::string guarded = format("{{{{ if .Values.crds }}}}\n{}{{{{ end }}}}", kAgentCrdText);
  const std::vector<std::pair<FileTree, std::string>> cases{
      {{{"templates/crd.yaml", guarded}}, "crds=true"},
      {{{"Chart.yaml", "{name: top, dependencies: [{name: op, condition: 'a.on, b.on'}]}"},
        {"charts/op/Chart.yaml", "name: op"},
        {"charts/op/crds/a.json",
         R"({"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition",
           "metadata":{"name":"agents.example.com"},"spec":{"group":"example.com",
           "names":{"kind":"Agent"}}})"}},
       "a.on=true"},
      {{{"requirements.yaml", "dependencies: [{name: op, alias: boss, tags: [extras]}]"},
        {"charts/op/Chart.yaml", "name: op"},
        {"charts/op/templates/crd.yaml", guarded}},
       "tags.extras=true,boss.crds=true"},
      {{{"Chart.yaml", "{name: top, dependencies: [{name: op, condition: op.enabled}]}"},
        {"charts/op/Chart.yaml", "{name: op, dependencies: [{name: defs, condition: defs.enabled}]}"},
        {"charts/op/charts/defs/Chart.yaml", "name: defs"},
        {"charts/op/charts/defs/crds/a.yaml", kAgentCrdText}},
       "op.enabled=true,op.defs.enabled=true"},
  };
  for (const auto& [files, settings] : cases) {
    EXPECT_THAT(agent_of(files).kind_advice->ways_to_define, ElementsAre(settings));
  }
}

TEST(ChartOutput, KnowsTheCrdsFolderAndPrefersHelmsHooks) {
  const auto secret = [](std::string_view annotations) {
    return format("---\n{{apiVersion: v1, kind: Secret, metadata: {{name: a, annotations: {{{}}}}}}}\n",
                  annotations);
  };
  const std::string argo =
      "argocd.argoproj.io/hook: PreSync, argocd.argoproj.io/hook-delete-policy: HookSucceeded";
  const auto chart =
      chart_contents({{"Chart.yaml", "name: top"}, {"crds/a.yaml", kAgentText}, {"templates/a.yaml", ""}},
                     "top")
          .value();
  const Objects objects =
      read_chart_output(
          chart, {{"top/crds/a.yaml", kAgentText},
                  {"top/templates/a.yaml", secret("helm.sh/hook: pre-install, " + argo) + secret(argo)}})
          .objects;
  ASSERT_EQ(objects.size(), 3U);
  EXPECT_TRUE(objects[0].is_from_crds_folder);
  EXPECT_FALSE(objects[1].is_from_crds_folder);
  const Hook both = hook_of(objects[1]).value_or(Hook{});
  EXPECT_THAT(both.moments, ElementsAre(std::pair{Operation::Install, Phase::Before}));
  EXPECT_FALSE(both.delete_on_success);
  EXPECT_EQ(hook_of(objects[2]).value_or(Hook{}).tool, Hook::Tool::Argo);
}

TEST(EarlierInstall, IsNotToldByWhatIsMadeBeforehandNorByMostHooks) {
  const auto tells = [](std::string_view kind, std::string_view hook = "") {
    const std::string text =
        format("{{apiVersion: v1, kind: {}, metadata: {{name: a, annotations: {{helm.sh/hook: '{}'}}}}}}",
               kind, hook);
    return tells_of_install(read_manifests(text, "").objects.at(0));
  };
  EXPECT_TRUE(tells("Service"));
  EXPECT_TRUE(tells("Secret", "pre-install"));
  EXPECT_FALSE(tells("Pod", "pre-install"));
  EXPECT_FALSE(tells("Namespace"));
  EXPECT_FALSE(tells("ServiceAccount"));
}

TEST(InputDigest, CountsOfTheClusterOnlyWhatTheChartAsksFor) {
  const auto digest = [](const std::string& text, const std::string& group, const std::string& version) {
    Catalog served;
    served.add({group, "v1", "Thing", "things"});
    const auto chart =
        chart_contents({{"Chart.yaml", "name: top"}, {"templates/a.yaml", text}}, "top").value();
    return input_digest({.chart = chart, .capabilities = Capabilities{served}, .kube_version = version});
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {"plain", ""},
      {"{{ .Capabilities.KubeVersion.Minor }}", "version"},
      {"{{ .Capabilities.APIVersions.Has `a.test/v1` }}", "group"},
      {"{{ .Capabilities.APIVersions.Has `c.test/v1` }}", ""},
      {"{{ range .Capabilities.APIVersions }}", "group"},
      {"{{ $givenAPIVersions := regexMatch `v3` (.Capabilities | toString ) }}", ""},
      {"{{ toYaml .Capabilities }}", "groupversion"}};
  for (const auto& [text, expected] : cases) {
    const std::string base = digest(text, "a.test", "v1.30.0");
    EXPECT_EQ(format("{}{}", base == digest(text, "b.test", "v1.30.0") ? "" : "group",
                     base == digest(text, "a.test", "v1.31.0") ? "" : "version"),
              expected)
        << text;
    EXPECT_NE(base, digest(text + " ", "a.test", "v1.30.0"));
  }
}

TEST(ChartArchive, ThatIsSomethingElseIsRefused) {
  SizeBudget budget{1000};
  EXPECT_FALSE(unpack_chart("<html>Not found</html>", budget));
  EXPECT_EQ(chart_contents({{"values.yaml", ""}}, "x").error().code, "not-a-chart");
}

TEST(ChartOptionsGiven, NeedExactlyOneChart) {
  os::Runtime runtime;
  for (const std::vector<std::string>& charts : {std::vector<std::string>{}, {"a", "b"}}) {
    EXPECT_THAT(load(runtime, {.charts = charts, .chart_options = {.set = {"a=1"}}}).diagnostics,
                ElementsAre(testing::Field(&Diagnostic::code, "chart-options")));
  }
}

}  // namespace
}  // namespace keelson::sources
