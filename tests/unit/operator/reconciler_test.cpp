#include "base/scope_exit.hpp"
#include "unit/operator/operator_loop.hpp"

namespace keelson::modules {
namespace {

using testing::ElementsAre;

TEST_F(OperatorLoop, InstallsModulesInOrderAndThenWritesNothing) {
  pass(10s);
  ASSERT_TRUE(has_converged()) << log.err;
  EXPECT_LT(world.server.first_write_at(key_for("db")).value(),
            world.server.first_write_at(key_for("web")).value());
  const std::size_t writes = world.server.writes().size();
  pass(2min);
  EXPECT_EQ(world.server.writes().size(), writes);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small"));
}

TEST_F(OperatorLoop, RetriesAFailedModuleAfterGrowingPausesWhileLaterOnesWait) {
  std::vector<Duration> tries;
  hooks.script = [&](const std::string& module) -> Result<> {
    if (module == "db") tries.push_back(world.time.elapsed());
    if (tries.size() > 3) return {};
    return Diagnostic{.code = "hook-failed", .message = "not yet"};
  };
  pass(5s);
  EXPECT_EQ(text_at(items_at(status(), "errors").at(0), "module"), "db");
  EXPECT_FALSE(world.server.has(key_for("web")));

  pass(15s);
  ASSERT_EQ(tries.size(), 4U);
  EXPECT_THAT(
      (std::vector{(tries[1] - tries[0]) / 1s, (tries[2] - tries[1]) / 1s, (tries[3] - tries[2]) / 1s}),
      ElementsAre(1, 2, 4));
  EXPECT_EQ(totals_of({Step::Install, "db"}).failures, 3U);
  EXPECT_EQ(size_of("web"), "small");
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, HealsAnEditAndADeletionWithoutRunningHooks) {
  pass(10s);
  edit("db", "size", "wrong");
  world.server.remove(key_for("web"));
  pass(10s);
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_EQ(size_of("web"), "small");
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small"));
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, HealsDriftThatItsWatchMissed) {
  pass(10s);
  world.server.inject = [](const test::Call&) { return test::Mishap::unreachable(); };
  world.server.cut_watches();
  pass(1s);
  edit("db", "size", "wrong");
  world.server.expire_history();
  pass(1s);
  ASSERT_EQ(size_of("db"), "wrong");
  world.server.inject = nullptr;
  pass(10s);
  EXPECT_EQ(size_of("db"), "small");
}

TEST_F(OperatorLoop, CancelsWorkWhoseInputHasChanged) {
  hooks.script = [&](const std::string&) -> Result<> {
    if (hook_ended) return {};
    const ScopeExit note{[&] { hook_ended = world.time.elapsed(); }};
    pass(1h);
    return {};
  };
  pass(10s);
  ASSERT_FALSE(hook_ended);
  configure("db", "size: large");
  pass(10s);
  EXPECT_LT(hook_ended.value(), 11s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "db large", "web small"));
  EXPECT_EQ(size_of("db"), "large");
  EXPECT_EQ(totals_of({Step::Install, "db"}).runs, 1U);
  EXPECT_EQ(totals_of({Step::Install, "db"}).failures, 0U);
}

TEST_F(OperatorLoop, AConfigChangeReachesOnlyItsModuleAndDisablingRemovesIt) {
  pass(10s);
  configure("web", "size: large");
  pass(10s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small", "web large"));
  EXPECT_EQ(size_of("web"), "large");

  configure("webEnabled", "false");
  pass(10s);
  EXPECT_FALSE(world.server.has(key_for("web")));
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, KeepsTheLastGoodConfigWhileTheConfigMapIsBad) {
  pass(10s);
  configure("web", "size: [");
  edit("web", "size", "wrong");
  pass(10s);
  EXPECT_EQ(text_at(items_at(status(), "errors").at(0), "code"), "bad-config-map");
  EXPECT_EQ(size_of("web"), "small");
}

TEST_F(OperatorLoop, UnderMaintenanceRunsHooksButNeitherUpgradesNorHeals) {
  pass(10s);
  configure("webMaintenance", "NoResourceReconciliation");
  pass(10s);
  edit("web", "size", "by hand");
  edit("db", "size", "by hand");
  configure("web", "size: large");
  pass(1min);
  EXPECT_EQ(size_of("web"), "by hand");
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_EQ(hooks.runs.back(), "web large");
  EXPECT_TRUE(has_converged()) << log.err;

  configure("webMaintenance", "");
  pass(10s);
  EXPECT_EQ(size_of("web"), "large");
}

TEST_F(OperatorLoop, UnderMaintenanceStillInstallsForTheFirstTimeAndRemoves) {
  configure("webMaintenance", "noresourcereconciliation");
  pass(10s);
  EXPECT_EQ(size_of("web"), "small");
  configure("webEnabled", "false");
  pass(10s);
  EXPECT_FALSE(world.server.has(key_for("web")));
}

}  // namespace
}  // namespace keelson::modules
