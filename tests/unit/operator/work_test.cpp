#include <gmock/gmock.h>

#include "base/text.hpp"
#include "operator/apps.hpp"
#include "operator/metrics.hpp"
#include "operator/status.hpp"
#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

// Plays the reconciler's part, with jobs that do nothing but succeed or fail.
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

  static std::string line_of(const Job& job) {
    return std::string{trim(format("{} {}", to_string(job.id.step), job.id.module))};
  }

  void succeed(const Job& job) {
    progress.attempts[job.id] = {job.input, job.drift, true};
    if (job.id.step == Step::Select) progress.selection = Selection{enabled};
    if (job.id.step == Step::Remove) progress.claims.erase(job.id.module);
    if (job.id.step != Step::Install) return;
    progress.claims[job.id.module] = {.has_app = true, .enabled_by_config_map = true};
    succeed({.id = {Step::Heal, job.id.module}, .drift = progress.drift[{Step::Heal, job.id.module}]});
  }

  // Each line holds the jobs that could run side by side.
  Lines run(const Lines& failing = {}) {
    for (Lines waves;;) {
      Lines wave;
      for (const Job& job : derive_work(desired, progress)) {
        const bool fails = includes(failing, line_of(job));
        if (!job.waits_for.empty() || (fails && progress.failure_of(job) != nullptr)) continue;
        wave.push_back(line_of(job));
        if (fails) progress.attempts[job.id] = {.input = job.input, .errors = {{.notes = {"hunter2"}}}};
        if (!fails) succeed(job);
      }
      if (wave.empty()) return waves;
      waves.push_back(join(wave, ", "));
    }
  }

  Files files;
  Lines enabled;
  Desired desired{.has_config_map = true};
  Progress progress;
};

TEST_F(DerivedWork, PutsAllCrdsBeforeAnyModuleAndEqualOrdersSideBySide) {
  enable({"a", "b", "c"});
  EXPECT_EQ(run(), (Lines{"before-all", "select", "crds a, crds c", "install a, install b", "install c",
                          "after-all"}));
  EXPECT_TRUE(derive_work(desired, progress).empty());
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
  ++progress.drift[{Step::Crds, "a"}];
  ++progress.drift[{Step::Heal, "a"}];
  EXPECT_EQ(run(), (Lines{"crds a", "heal a"}));
}

TEST_F(DerivedWork, StartsNoModuleBehindABrokenCrdButGoesOnHealing) {
  enable({"a"});
  run();
  enable({"a", "b", "c"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "crds c"}));
  ++progress.drift[{Step::Crds, "a"}];
  ++progress.drift[{Step::Heal, "a"}];
  EXPECT_EQ(run({"crds c"}), (Lines{"crds a", "heal a"}));
}

TEST_F(DerivedWork, HoldsNothingOfABrokenModuleOnceItIsDisabled) {
  enable({"a", "c"});
  run({"crds c"});
  enable({"a"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "install a", "after-all"}));
  EXPECT_TRUE(derive_work(desired, progress).empty());
}

TEST_F(DerivedWork, HealsWhatRanBeforeARestartIfItsInstallIsHeldUp) {
  progress.claims["a"] = {.has_app = true};
  enable({"a", "c"});
  EXPECT_EQ(run({"crds c"}), (Lines{"before-all", "select", "crds a, crds c", "heal a"}));
}

TEST_F(DerivedWork, RemovesInReverseOrderAndOnlyWhatItHasClaimed) {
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
  const Term term{.progress = progress, .tallies = {{{Step::Install, "a"}, {3, 2, 0.5}}}};
  const Json status = status_of({}, desired, &term);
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
