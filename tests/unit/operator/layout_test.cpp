#include <gmock/gmock.h>

#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "operator/apps/apps.hpp"
#include "operator/config/scan.hpp"
#include "operator/status/address.hpp"
#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;

TEST(ModuleLayout, OrdersModulesByTheirPrefixThenTheirName) {
  const Layout layout =
      layout_of(
          {{"100-a/x", ""}, {"020-cert-manager/x", ""}, {"zeta/x", ""}, {"3scale/x", ""}, {"0-b/x", ""}})
          .value();
  std::vector<std::string> found;
  found.reserve(layout.modules.size());
  for (const Module& m : layout.modules) found.push_back(format("{} {} {}", m.order, m.name, m.key));
  EXPECT_THAT(found, ElementsAre("0 b b", "1 3scale 3scale", "1 zeta zeta", "20 cert-manager certManager",
                                 "100 a a"));
}

TEST(ModuleLayout, WarnsOfFoldersThatCannotBeModules) {
  const Layout layout =
      layout_of({{"1-a/x", ""}, {"2-a/x", ""}, {"Big_Name/x", ""}, {"global/x", ""}, {"a-enabled/x", ""}})
          .value();
  EXPECT_THAT(layout.modules, ElementsAre(Field(&Module::folder, "/modules/1-a")));
  EXPECT_EQ(layout.warnings.size(), 4);
}

TEST(ModuleLayout, TakesCrdsFromAnyDepthOfCrdsAndNowhereElse) {
  Files files;
  for (const char* path :
       {"crds/a.yaml", "crds/_deep/er/b.yaml", "crds/c.yml", "crds/doc-a.yaml", "crds/_a.yaml",
        "crds-old/a.yaml", "templates/crds/a.yaml", "charts/sub/crds/a.yaml"}) {
    files[format("m/{}", path)] = "";
  }
  EXPECT_THAT(layout_of(files)->modules.at(0).crd_files, ElementsAre("crds/_deep/er/b.yaml", "crds/a.yaml"));
}

TEST(ModuleLayout, TakesOnlyExecutablesAsHooks) {
  Files files{{"m/hooks/plain", ""}, {"m/enabled", ""}};
  for (const char* path :
       {"hooks/a", "hooks/x/b.sh", "hooks/lib/c", "hooks/x/venv/d", "hooks/e.md", "tools/f"}) {
    files[format("m/{}", path)] = "#!";
  }
  const Module module = layout_of(files)->modules.at(0);
  EXPECT_THAT(module.hooks, ElementsAre("hooks/a", "hooks/x/b.sh"));
  EXPECT_FALSE(module.has_enabled_script);
}

TEST(ModuleLayout, WarnsOnceOfAModulesHooksInGo) {
  const Layout layout =
      layout_of({{"a/hooks/x.go", ""}, {"a/hooks/y.go", ""}, {"b/hooks/lib/x.go", ""}, {"b/images/x.go", ""}})
          .value();
  ASSERT_THAT(layout.warnings, ElementsAre(Field(&Diagnostic::code, "unsupported-hook")));
  EXPECT_EQ(layout.warnings[0].where.file, "/modules/a/hooks/x.go");
}

TEST(ModuleLayout, KeepsAModulesFaultToItself) {
  const Layout layout =
      layout_of({{"a/values.yaml", "a: [1"}, {"b/templates/x.yaml", ""}, {"c/manifests/x.yaml", ""}}).value();
  EXPECT_EQ(layout.find("a")->problem.value().where.file, "/modules/a/values.yaml");
  EXPECT_FALSE(layout.find("b")->problem);
  EXPECT_EQ(layout.find("b")->content, Content::Templates);
  EXPECT_FALSE(layout.find("c")->problem);
  EXPECT_EQ(layout.find("c")->content, Content::Manifests);
}

TEST(ModuleLayout, FailsWhenItCannotTellWhatIsEnabled) {
  EXPECT_EQ(layout_of({}).error().code, "unreadable-modules");
  for (const char* text : {"aEnabled: [", "aEnabled: maybe", "- a", "a: 3"}) {
    EXPECT_FALSE(layout_of({{"values.yaml", text}, {"a/x", ""}})) << text;
  }
  EXPECT_TRUE(layout_of({{"values.yaml", "# nothing yet\n"}}));
  EXPECT_TRUE(layout_of({{"values.yaml", ""}}));
}

TEST(ModuleCrdFiles, NameTheFileAndLineOfAnotherKind) {
  const Files files{
      {"m/crds/a.yaml", "---\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: stray}\n"}};
  const Diagnostics errors = read_crds(layout_of(files)->modules.at(0), reader_of(files)).error();
  ASSERT_THAT(errors, ElementsAre(Field(&Diagnostic::code, "not-a-crd")));
  EXPECT_EQ(errors[0].where, (Location{"/modules/m/crds/a.yaml", 3}));
}

TEST(ModuleScan, FollowsLinksButNotInCircles) {
  const test::Folder folder;
  folder.write("elsewhere/crds/a.yaml", "");
  folder.write("modules/..data/hidden", "");
  std::filesystem::create_directory_symlink(folder / "elsewhere", folder / "modules/m");
  std::filesystem::create_directory_symlink("..", folder / "elsewhere/crds/up");
  EXPECT_THAT(scan({folder / "modules"}, {})->modules.at(0).files,
              ElementsAre(testing::Key("m/crds/a.yaml")));
}

TEST(ModuleScan, KeepsAModuleWhoseLinkIsBroken) {
  const test::Folder folder;
  std::filesystem::create_directory_symlink(folder / "gone", folder / "m");
  const Layout layout = read_layout(scan({folder.path()}, {}).value(), reader_of({})).value();
  EXPECT_EQ(layout.modules.at(0).problem.value().code, "unreadable-modules");
  EXPECT_EQ(scan({folder / "gone"}, {}).error().code, "unreadable-modules");
}

TEST(ListenAddress, IsAHostAndAPort) {
  for (const char* text : {"127.0.0.1:0", ":9650", "[::1]:80"})
    EXPECT_EQ(to_string(*parse_address(text)), text);
  for (const char* text : {"", "9650", "a:", "a:65536", "::1:80", "a/b:80"})
    EXPECT_FALSE(parse_address(text));
}

}  // namespace
}  // namespace keelson::modules
