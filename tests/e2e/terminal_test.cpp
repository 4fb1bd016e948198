#include <algorithm>
#include <optional>
#include <vector>

#include "e2e/harness.hpp"

namespace keelson::e2e {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

// tmux gives the program a real pseudo-terminal, and tells what a user would see on it.
class Terminal : public Test {
 protected:
  static constexpr int kConfigMaps = 100;

  void SetUp() override {
    std::string settings;
    for (int i = 0; i < kConfigMaps; ++i)
      settings += format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{}}}}}\n", i);
    file("settings.yaml", settings);
    server_.emplace(runtime(), os::Command{.program = "tmux",
                                           .arguments = {"-S", folder() / "tmux", "-f", "/dev/null", "-D"},
                                           .environment = {{"KUBECONFIG", kubeconfig()},
                                                           {"KEELSON", keelson_path()},
                                                           {"NO_COLOR", ""},
                                                           {"SHELL", "/bin/sh"}},
                                           .die_with_parent = true});
    eventually("tmux to listen", [&] { return tmux({"-N", "list-sessions"}).code == 0; });
  }

  Ran tmux(Words words) {
    words.insert(words.begin(), {"-S", folder() / "tmux"});
    return run("tmux", words);
  }

  void type(const std::string& line) {
    session_ += "s";
    ASSERT_TRUE(succeeded(tmux({"new-session", "-d", "-s", session_, "-x", "80", "-y", "24", "-c", folder(),
                                format("trap : INT; {}; echo exit $?; read -r _", line)})));
  }

  // With colours, and with all that has scrolled off.
  std::string await_screen(std::string_view text) {
    std::string screen;
    eventually(format("the screen to show \"{}\"", text), [&] {
      screen = tmux({"capture-pane", "-p", "-e", "-S", "-", "-t", "=" + session_ + ":"}).out;
      return contains(screen, text);
    });
    return std::string{trim(screen)};
  }

  void press(const std::string& key) { tmux({"send-keys", "-t", "=" + session_ + ":", key}); }

 private:
  std::optional<Running> server_;
  std::string session_;
};

TEST_F(Terminal, ShowsATroubleLiveAndLeavesOnlyASummaryAfterCtrlC) {
  file("web.yaml", R"(
apiVersion: v1
kind: Pod
metadata: {name: web, annotations: {sandbox.keelson.dev/behavior: crash-loop}}
spec: {containers: [{name: web, image: example.com/web}]}
)");
  type("\"$KEELSON\" apply -f settings.yaml -f web.yaml --fail-fast=false");
  await_screen("100 of 101 done");
  await_screen("crash-looping");
  press("C-c");
  const std::string screen = await_screen("exit 1");
  EXPECT_THAT(screen, HasSubstr("apply interrupted"));
  EXPECT_THAT(screen, Not(HasSubstr("of 101 done")));
  EXPECT_LT(std::ranges::count(screen, '\n'), 24) << screen;
}

TEST_F(Terminal, HonoursTheVariablesAndFlagsForOutput) {
  struct Case {
    std::string variables, flags;
    bool coloured, lists_all, sums_up;
  };
  const std::vector<Case> cases{{"", "", true, false, true},
                                {"NO_COLOR=1", "", false, false, true},
                                {"TERM=dumb", "", false, true, true},
                                {"", "-v", true, true, true},
                                {"", "-q", false, false, false}};
  for (const auto& [variables, flags, coloured, lists_all, sums_up] : cases) {
    type(format("{} \"$KEELSON\" apply -f settings.yaml {}", variables, flags));
    const std::string screen = await_screen("exit 0");
    SCOPED_TRACE(format("{} {}\n{}", variables, flags, screen));
    EXPECT_EQ(contains(screen, "\x1b["), coloured);
    EXPECT_EQ(std::ranges::count(screen, '\n') > kConfigMaps, lists_all);
    EXPECT_EQ(contains(screen, "apply succeeded"), sums_up);
    EXPECT_THAT(screen, Not(ContainsRegex("of [0-9]+ done")));
  }
}

TEST_F(Terminal, ConfirmAsksAndTakesNoForAnAnswer) {
  file("one.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}");
  EXPECT_EQ(keelson({"apply", "-f", "one.yaml", "--confirm"}).code, 2);
  for (const char* command : {"apply", "delete"}) {
    for (const bool agrees : {false, true}) {
      const bool existed = exists("ConfigMap", "one");
      type(expand(format("\"$KEELSON\" {} -f one.yaml -n $NS --confirm", command)));
      EXPECT_THAT(await_screen("[y/N]"),
                  AllOf(ContainsRegex("[/\"]one"), HasSubstr("This changes objects in context")));
      press(agrees ? "y" : "n");
      press("Enter");
      await_screen(agrees ? "exit 0" : "exit 1");
      EXPECT_EQ(exists("ConfigMap", "one") != existed, agrees) << command;
    }
  }
}

TEST_F(Terminal, AConfirmedDeleteReadsAPipeOnce) {
  const std::string manifest = "{apiVersion: v1, kind: ConfigMap, metadata: {name: one}}";
  file("one.yaml", manifest);
  put(manifest);
  type(expand(R"(bash -c '"$KEELSON" delete -f <(cat one.yaml) -n $NS --confirm')"));
  await_screen("[y/N]");
  press("y");
  press("Enter");
  await_screen("exit 0");
  EXPECT_FALSE(exists("ConfigMap", "one"));
}

}  // namespace
}  // namespace keelson::e2e
