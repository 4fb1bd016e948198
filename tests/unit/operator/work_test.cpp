#include <gmock/gmock.h>

#include "base/text.hpp"
#include "operator/apps/apps.hpp"
#include "operator/status/metrics.hpp"
#include "operator/status/status.hpp"
#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

// Plays the reconciler's part, with items that do nothing but succeed or fail.
class DerivedWork : public testing::Test {
 protected:
  using Lines = std::vector<std::string>;

  DerivedWork() { write({{"1-a/crds/a.yaml", ""}, {"1-b/x", ""}, {"2-c/crds/c.yaml", ""}}); }

  void write(const Files& more) {
    for (const auto& [path, text] : more) files[path] = text;
    desired.layout = std::make_shared<const Layout>(layout_of(files).value());
  }

  void enable(const Lines& names) {
    Config config;
    for (const std::string& name : names) config.flags[name] = true;
    desired.config = std::make_shared<const Config>(config);
    enabled = names;
  }

  static std::string line_of(const WorkItem& item) {
    return std::string{trim(format("{} {}", to_string(item.id.step), item.id.module))};
  }

  void succeed(const WorkItem& item) {
    state.attempts[item.id] = {item.input, item.drift, true};
    if (item.id.step == Step::Select) state.selection = Selection{enabled};
    if (item.id.step == Step::Remove) state.managed.erase(item.id.module);
    if (item.id.step != Step::Install) return;
    state.managed[item.id.module] = {.has_app = true, .enabled_by_config_map = true};
    succeed({.id = {Step::Heal, item.id.module}, .drift = state.drift[{Step::Heal, item.id.module}]});
  }

  // Each line holds the items that could run side by side.
  Lines run(const Lines& failing = {}) {
    for (Lines waves;;) {
      Lines wave;
      for (const WorkItem& item : derive_work(desired, state)) {
        const bool fails = includes(failing, line_of(item));
        if (!item.waits_for.empty() || (fails && state.failure_of(item) != nullptr)) continue;
        wave.push_back(line_of(item));
        if (fails) state.attempts[item.id] = {.input = item.input, .errors = {{.notes = {"hunter2"}}}};
        if (!fails) succeed(item);
      }
      if (wave.empty()) return waves;
      waves.push_back(join(wave, ", "));
    }
  }

  Files files;
  Lines enabled;
  Desired desired{.has_config_map = true};
  ReconcileState state;
};

TEST_F(DerivedWork, PutsAllCrdsBeforeAnyModuleAndEqualOrdersSideBySide) {
  enable({"a", "b", "c"});
  EXPECT_EQ(run(), (Lines{"before-all", "select", "crds a, crds c", "install a, install b", "install c",
                          "after-all"}));
  EXPECT_TRUE(derive_work(desired, state).empty());
}

TEST_F(DerivedWork, IsOnlyWhatAChangeCallsFor) {
  enable({"a", "b", "c"});
  run();
  write({{"1-b/x", "changed"}});
  EXPECT_EQ(run(), (Lines{"select", "install b"}));
  Config config = *desired.config;
  config.edits["c"] = 1;
  desired.config = std::make_shared<const Config>(config);
  EXPECT_EQ(run(), (Lines{"select", "install c"}));
  ++state.drift[{Step::Crds, "a"}];
  ++state.drift[{Step::Heal, "a"}];
  EXPECT_EQ(run(), (Lines{"crds a", "heal a"}));
}

TEST_F(DerivedWork, StartsNoModuleBehindABrokenCrdButGoesOnHealing) {
  enable({"a"});
  run();
  enable({"a", "b", "c"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "crds c"}));
  ++state.drift[{Step::Crds, "a"}];
  ++state.drift[{Step::Heal, "a"}];
  EXPECT_EQ(run({"crds c"}), (Lines{"crds a", "heal a"}));
}

TEST_F(DerivedWork, HoldsNothingOfABrokenModuleOnceItIsDisabled) {
  enable({"a", "c"});
  run({"crds c"});
  enable({"a"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "install a", "after-all"}));
  EXPECT_TRUE(derive_work(desired, state).empty());
}

TEST_F(DerivedWork, HealsWhatRanBeforeARestartIfItsInstallIsHeldUp) {
  state.managed["a"] = {.has_app = true};
  enable({"a", "c"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "crds a, crds c", "heal a"}));
}

TEST_F(DerivedWork, RemovesInReverseOrderAndOnlyWhatItManages) {
  enable({"a", "c"});
  run();
  enable({});
  EXPECT_EQ(run(), (Lines{"before-all", "select", "remove c", "remove a", "after-all"}));
}

TEST_F(DerivedWork, RemovesNothingWhileInDoubt) {
  enable({"a"});
  run();
  enable({});
  desired.layout_problem.emplace();
  EXPECT_EQ(run(), Lines{});
  desired.layout_problem.reset();
  EXPECT_EQ(run({"select"}), (Lines{"before-all", "select"}));
  desired.has_config_map = false;
  EXPECT_EQ(run(), (Lines{"select", "after-all"}));
  desired.has_config_map = true;
  EXPECT_EQ(run(), Lines{"remove a"});
}

TEST_F(DerivedWork, IsShownWithoutWhatMayQuoteAValue) {
  enable({"a", "c"});
  run({"install a"});
  const LeaderStatus leader_status{.state = state, .totals = {{{Step::Install, "a"}, {3, 2, 0.5}}}};
  const Json status = status_of({}, desired, &leader_status);
  EXPECT_EQ(items_at(status, "errors").size(), 1);
  EXPECT_THAT(to_json(status), testing::Not(testing::HasSubstr("hunter2")));
  EXPECT_THAT(render_status(status), testing::ContainsRegex("a +failed.*b +disabled.*c +waiting +module a"));
  EXPECT_THAT(metrics_of(status),
              testing::HasSubstr(R"(keelson_operator_step_failures_total{module="a",step="install"} 2)"));
}

TEST(Healing, ReplaysOnlyARevisionThatWasDeployed) {
  AppSummary app{.revisions = {{1, AppState::Deployed}, {2, AppState::Failed}}};
  EXPECT_EQ(revision_to_restore(app, std::nullopt), std::nullopt);
  EXPECT_EQ(revision_to_restore(app, 1), 1);
  app.revisions.back().state = AppState::Deployed;
  EXPECT_EQ(revision_to_restore(app, std::nullopt), 2);
  EXPECT_EQ(revision_to_restore(app, 9), 2);
  app.state = AppState::Deleting;
  EXPECT_EQ(revision_to_restore(app, 2), std::nullopt);
}

}  // namespace
}  // namespace keelson::modules
