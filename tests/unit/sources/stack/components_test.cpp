#include <gmock/gmock.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "loopback/folder.hpp"
#include "sources/history.hpp"
#include "sources/load.hpp"
#include "sources/stack/selection.hpp"

namespace keelson::sources {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Inputs three_components() {
  return {.sources = {{.type = Source::Type::Chart,
                       .location = "web",
                       .chart = {.values_files = {"first.yaml"}, .values = {"a: stack"}},
                       .name = "web"},
                      {.location = "db", .name = "db"},
                      {.name = "off"}}};
}

TEST(Selection, ValuesGoToTheComponentThatTheyNameAndWinOverItsOwn) {
  Inputs inputs = three_components();
  inputs.chart_options = {.values_files = {"web:last.yaml"}, .set = {"web:url=http://a", "off:a=1"}};
  const auto selection = select_sources(inputs);
  ASSERT_TRUE(selection);
  const ChartOptions& web = selection->sources.at(0).chart;
  EXPECT_THAT(web.set, ElementsAre("url=http://a"));
  EXPECT_THAT(web.values, ElementsAre());
  ASSERT_THAT(web.values_files, ElementsAre("first.yaml", testing::_, "last.yaml"));
  EXPECT_EQ(os::read_file(web.values_files[1]).value(), "a: stack");
}

TEST(Selection, AValueForNoChartIsRefusedWithoutBeingQuoted) {
  for (const auto& [setting, words] :
       {std::pair{"wbe:a=hunter2", "write `web`"}, std::pair{"a=hunter2:b", "NAME:KEY=VALUE"},
        std::pair{"db:a=hunter2", "not a chart"}}) {
    Inputs inputs = three_components();
    inputs.chart_options.set = {setting};
    const auto selection = select_sources(inputs);
    ASSERT_FALSE(selection) << setting;
    const Diagnostic& error = selection.error().at(0);
    EXPECT_THAT(error.message + error.help,
                testing::AllOf(HasSubstr(words), testing::Not(HasSubstr("hunter2"))));
  }
}

TEST(Selection, OnlyReadsNoOtherSourceAndPassesADisabledOneOn) {
  const test::Folder folder;
  folder.write("db.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: db}\n");
  Inputs inputs = three_components();
  inputs.sources[1] = {.location = folder / "db.yaml", .name = "db", .needs = {"web"}, .replace = {"job"}};
  inputs.paths = {"absent.yaml"};
  inputs.environment = "live";
  inputs.only = {"db", "off"};
  std::vector<std::pair<std::string, event::Component::Stage>> told;
  const Observer listen = [&](const Event& event) {
    told.emplace_back(std::get<event::Component>(event).name, std::get<event::Component>(event).stage);
  };
  os::Runtime runtime;
  const Manifests loaded = load(runtime, inputs, {.observer = listen});
  EXPECT_THAT(loaded.diagnostics, ElementsAre());
  EXPECT_EQ(loaded.provenance.environment, "live");
  EXPECT_EQ(loaded.provenance.only, inputs.only);
  EXPECT_THAT(loaded.provenance.sources,
              ElementsAre(SourceInfo{
                  .name = "db", .location = folder / "db.yaml", .needs = {"web"}, .replace = {"job"}}));
  EXPECT_THAT(told, ElementsAre(testing::Pair("db", event::Component::Stage::Loading),
                                testing::Pair("db", event::Component::Stage::Loaded)));

  inputs.only = {"bd"};
  EXPECT_EQ(load(runtime, inputs).diagnostics.at(0).help, "write `db`");
}

TEST(Selection, ANamespaceStaysWithOneComponent) {
  const test::Folder folder;
  folder.write("a.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n");
  const auto creating = [&](const char* name) {
    return Source{.location = folder / "a.yaml", .ns = "shared", .create_namespace = true, .name = name};
  };
  os::Runtime runtime;
  const Context context{.history = {.namespaces = {{"shared", "a"}}}};
  const auto objects_of = [&](std::vector<std::string> only) {
    return load(runtime, {.sources = {creating("b"), creating("a")}, .only = std::move(only)}, context)
        .objects;
  };
  EXPECT_EQ(objects_of({}).at(2).source.index, 1U);
  EXPECT_EQ(objects_of({"a"}).size(), 2U);
  EXPECT_EQ(objects_of({"b"}).size(), 1U);
}

SourceInfo released(std::string name, std::string location, std::string release, std::string ns = "home") {
  return {.name = std::move(name),
          .location = std::move(location),
          .chart = ChartInfo{.name = "redis", .release = std::move(release), .ns = std::move(ns)}};
}

TEST(RecordedReleases, AComponentGoesOnFromItsNamesakeOrFromTheSameChartWithoutAName) {
  const auto release_after = [](const SourceInfo& then) {
    return recorded_releases({released("cache", "here", "cache")}, {then}).front();
  };
  EXPECT_EQ(release_after(released("cache", "there", "shop")), "shop");
  EXPECT_EQ(release_after(released("", "there", "shop")), "shop");
  EXPECT_EQ(release_after(released("", "here", "shop", "far")), std::nullopt);
  EXPECT_EQ(release_after(released("queue", "here", "queue")), std::nullopt);
}

TEST(RecordedReleases, ASecondCopyOfAChartDoesNotTakeTheReleaseOfTheFirst) {
  EXPECT_THAT(recorded_releases({released("cache", "here", "cache"), released("", "here", "shop")},
                                {released("", "here", "shop")}),
              ElementsAre(std::nullopt, "shop"));
}

TEST(RecordedReleases, FilesShowTheChartFromAnyWorkingDirectory) {
  const auto has = [](const char* chart, const char* file) {
    return has_file_among({.parts = {{.shown_path = chart}}}, {file});
  };
  EXPECT_TRUE(has("redis", "redis/templates/a.yaml"));
  EXPECT_TRUE(has("./charts/web", "/repo/deploy/charts/web/templates/deep/a.yaml"));
  EXPECT_TRUE(has("deploy/web", "../web/crds/a.yaml"));
  EXPECT_FALSE(has("redis", "web/charts/redis/templates/a.yaml"));
  EXPECT_FALSE(has("web", "cobweb/templates/a.yaml"));
  EXPECT_FALSE(has("web", "web/a.yaml"));
}

}  // namespace
}  // namespace keelson::sources
