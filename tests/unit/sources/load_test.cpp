#include "sources/load.hpp"

#include <gmock/gmock.h>

#include <filesystem>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "loopback/web_server.hpp"
#include "sources/bundle_size.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

using testing::ElementsAre;
using testing::Field;

std::string manifest_named(std::string_view name, std::string_view tier = "web") {
  return format(R"({{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {{"name": "{}",)"
                R"( "labels": {{"tier": "{}"}}}}}})",
                name, tier);
}

struct Loading : testing::Test {
  // "name@source" for each object.
  std::vector<std::string> loaded(const Inputs& inputs) {
    const Manifests manifests = load(runtime, inputs);
    EXPECT_THAT(manifests.diagnostics, testing::IsEmpty());
    std::vector<std::string> names;
    for (const Object& object : manifests.objects)
      names.push_back(format("{}@{}", object.key.name, object.source.index));
    return names;
  }

  os::Runtime runtime;
  test::Folder folder;
};

TEST_F(Loading, AFolderGivesItsManifestsInOrder) {
  folder.write("c.json", manifest_named("c"));
  folder.write("a.yaml", manifest_named("a"));
  folder.write("b/deep.yml", manifest_named("deep"));
  folder.write("README.md", "not: [yaml");
  std::filesystem::create_directory_symlink(folder.path(), folder / "b/circle");
  EXPECT_THAT(loaded({.paths = {folder.path()}}), ElementsAre("a@0", "c@0"));
  EXPECT_THAT(loaded({.paths = {folder.path()}, .recursive = true}), ElementsAre("a@0", "deep@0", "c@0"));
}

TEST_F(Loading, TheSizeOfABundleCountsEverySourceAndWhatAliasesExpandTo) {
  const std::string text = manifest_named("a");
  const test::WebServer server{[&](const test::WebRequest&) { return test::WebReply{.body = text}; }};
  folder.write("a.yaml", text);
  folder.write("b.yaml", text);
  Manifests all = load(runtime, {.paths = {folder.path(), server.url()}});
  EXPECT_EQ(all.bytes, 3 * text.size());
  all.bytes = kLargestBundle;
  EXPECT_TRUE(check_size(all));
  append(all, read_manifests(text, "one-more.yaml"));
  EXPECT_EQ(check_size(all).error().code, "bundle-too-large");
  EXPECT_GT(read_manifests(format("a: &a {}\nb: [*a, *a]", std::string(1000, 'a')), "").bytes, 3000);
}

TEST_F(Loading, EachInputIsOneSourceAndKeepsItsPlace) {
  const test::WebServer server{
      [](const test::WebRequest&) { return test::WebReply{.body = manifest_named("far")}; }};
  const std::string file = folder.write("any-name.txt", manifest_named("near"));
  EXPECT_THAT(loaded({.paths = {server.url(), file, file}}), ElementsAre("far@0", "near@1"));
}

TEST_F(Loading, AUrlsSecretsAreSentButNotShown) {
  const test::WebServer server{
      [](const test::WebRequest&) { return test::WebReply{.body = manifest_named("far")}; }};
  const Manifests manifests =
      load(runtime, {.paths = {format("http://me:pw@127.0.0.1:{}/a.yaml?sig=1", server.port())}});
  EXPECT_EQ(manifests.objects.at(0).where.file, server.url() + "/a.yaml");
  EXPECT_EQ(server.requests().at(0).target, "/a.yaml?sig=1");
}

TEST_F(Loading, EveryProblemIsReportedAtOnce) {
  const test::WebServer server{[](const test::WebRequest&) { return test::WebReply{.status = 404}; }};
  const std::string broken = folder.write("broken.yaml", "kind: [");
  EXPECT_THAT(
      load(runtime, {.paths = {folder / "missing", server.url(), broken}, .selector = "a in ("}).diagnostics,
      ElementsAre(Field(&Diagnostic::code, "unreadable-file"), Field(&Diagnostic::code, "download-failed"),
                  Field(&Diagnostic::where, Field(&Location::file, broken)),
                  Field(&Diagnostic::message, testing::HasSubstr("selector"))));
}

TEST_F(Loading, ASelectorKeepsOnlyWhatMatches) {
  folder.write("a.yaml", manifest_named("a", "web"));
  folder.write("b.yaml", manifest_named("b", "db"));
  EXPECT_THAT(loaded({.paths = {folder.path()}, .selector = "tier=db"}), ElementsAre("b@0"));
  EXPECT_EQ(load(runtime, {.paths = {folder.path()}, .selector = "tier=cache"}).diagnostics.at(0).message,
            "no objects match the selector \"tier=cache\"");
}

TEST_F(Loading, FindingNothingIsAnError) {
  folder.write("comments.yaml", "# nothing\n---\n");
  folder.write("deep/a.yaml", manifest_named("a"));
  const Diagnostic error = load(runtime, {.paths = {folder.path()}}).diagnostics.at(0);
  EXPECT_EQ(error.code, "no-objects");
  EXPECT_THAT(error.help, testing::HasSubstr("-R"));
  EXPECT_EQ(load(runtime, {}).diagnostics.at(0).code, "no-objects");
}

TEST_F(Loading, TheProvenanceHasEverySourceWithoutCredentials) {
  const test::WebServer server{
      [](const test::WebRequest&) { return test::WebReply{.body = manifest_named("far")}; }};
  const std::string empty = folder.write("empty.yaml", "");
  Inputs inputs{.paths = {empty, format("http://me:pw@127.0.0.1:{}/a.yaml?sig=1", server.port())}};
  EXPECT_THAT(loaded(inputs), ElementsAre("far@1"));
  const Provenance whole = load(runtime, inputs).provenance;
  EXPECT_THAT(whole.sources,
              ElementsAre(SourceInfo{.location = empty}, SourceInfo{.location = server.url() + "/a.yaml"}));
  EXPECT_FALSE(whole.is_partial);
  inputs.selector = "tier=web";
  EXPECT_TRUE(load(runtime, inputs).provenance.is_partial);
}

TEST(StandardInput, IsRefusedToASecondReader) {
  os::Runtime runtime;
  for (const ChartOptions& options :
       {ChartOptions{.values_files = {"-"}}, ChartOptions{.set_file = {"a=b,key=-"}}}) {
    const Manifests loaded = load(runtime, {.paths = {"-"}, .charts = {"./shop"}, .chart_options = options});
    ASSERT_EQ(loaded.diagnostics.size(), 1U);
    EXPECT_EQ(loaded.diagnostics[0].code, "stdin-read-twice");
  }
}

}  // namespace
}  // namespace keelson::sources
