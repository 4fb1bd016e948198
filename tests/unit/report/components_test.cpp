#include <gmock/gmock.h>

#include <string>

#include "report/app_report.hpp"
#include "report/environments.hpp"
#include "report/frame.hpp"
#include "report/summary.hpp"

namespace keelson::report {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

ObjectKey service_named(const char* name) { return {"", "Service", "shop", name}; }

AppStatus two_components() {
  const AppRevision revision{.number = 2,
                             .state = AppState::Deployed,
                             .description = "upgrade",
                             .sources = {{"db"}, {"web", "nginx", "1.2.0", "1.27"}},
                             .changed = {"db", "old", "web"}};
  return {
      .app = {"shop", "all", AppState::Deployed, {revision}},
      .objects = {{.object = service_named("calm"), .component = "web"},
                  {.object = service_named("edited"), .drift = Drift::Edited, .component = "db"},
                  {.object = service_named("lost"), .health = ObjectHealth::Missing, .component = "web"}}};
}

TEST(ComponentStatus, HasARowForEachAndListsOnlyWhatNeedsAttention) {
  const std::string text = render_status(two_components());
  EXPECT_THAT(text, testing::StartsWith("COMPONENT   CHART   VERSION   READY   HEALTH    DRIFT\n"
                                        "db          -       -         1/1     ready     1 object\n"
                                        "web         nginx   1.2.0     1/2     missing   -\n"));
  EXPECT_THAT(text,
              testing::AllOf(HasSubstr("service/edited"), HasSubstr("service/lost"), Not(HasSubstr("calm"))));
  EXPECT_THAT(render_status(two_components(), {}, Verbosity::Verbose), HasSubstr("service/calm"));
  EXPECT_THAT(render_status(two_components(), {}, Verbosity::Normal, {}, {"db"}), Not(HasSubstr("nginx")));
  EXPECT_THAT(render_status(two_components(), two_components()), Not(HasSubstr("COMPONENT")));
}

TEST(ComponentHistory, SaysWhatChangedOrElseWhichChartItWas) {
  AppSummary app = two_components().app;
  EXPECT_THAT(render_history(app), HasSubstr("db, old (removed), web 1.2.0\n"));
  app.revisions[0].sources = {{"", "nginx", "1.2.0", "1.27"}};
  EXPECT_THAT(render_history(app), testing::EndsWith("nginx   1.2.0     1.27\n"));
  EXPECT_THAT(render_apps({app}, false), testing::EndsWith("nginx   1.2.0     1.27\n"));
  app.revisions[0].sources = {};
  EXPECT_THAT(render_history(app) + render_apps({app}, false), Not(HasSubstr("CHART")));
}

TEST(ComponentFrame, FollowsEachFromRenderingToItsEnd) {
  using enum event::Component::Stage;
  Progress progress;
  const auto frame = [&] { return draw_frame(progress, {}, {}, {}, {}); };
  progress.record(event::Component{"db", Loaded}, {});
  progress.record(event::Component{"web", Loading}, {});
  EXPECT_THAT(frame(), ElementsAre(HasSubstr("1 of 2 components rendered"), "  web  rendering"));
  progress.record(event::Started{3}, {});
  progress.record(event::Component{"db", Started, {service_named("a")}}, {});
  progress.record(event::Component{"web", Started, {service_named("b"), service_named("c")}}, {});
  progress.record(event::Settled{service_named("a")}, {});
  progress.record(event::Settled{service_named("b")}, {});
  EXPECT_THAT(frame(), ElementsAre(HasSubstr("2 of 3 done"), "  web  1 of 2 done"));
}

TEST(ComponentFrame, FitsAnyScreen) {
  Progress progress;
  for (std::size_t i = 1; i < 50; ++i) {
    progress.record(event::Component{std::string(i, 'a')}, {});
    progress.record(event::Waiting{{"", "Pod", "", std::to_string(i)}, std::to_string(i), true}, {});
  }
  for (std::size_t rows = 2; rows < 30; ++rows)
    EXPECT_LT(draw_frame(progress, {}, {}, {40, rows}, {}).size(), rows);
}

TEST(CheckedEnvironments, SayASharedFindingOnce) {
  const Diagnostic shared{.severity = Severity::Warning, .message = "shared"}, own{.message = "own"};
  const CheckReport all =
      merge_environments({{"staging", {.findings = {shared}}}, {"live", {.findings = {own, shared}}}});
  EXPECT_FALSE(all.passed());
  EXPECT_THAT(all.findings,
              ElementsAre(testing::Field(&Diagnostic::notes, ElementsAre("in environment live")),
                          testing::Field(&Diagnostic::notes, ElementsAre("in environments staging, live"))));
}

TEST(ChartNotes, OfAWholePlatformAreNamedAndNotPrinted) {
  Outcome outcome{.revision = 1, .notes = {{"a", "first"}, {"b", "second"}}};
  EXPECT_THAT(render_summary(outcome, "apply", {}, {}, {}), testing::HasSubstr("second"));
  outcome.notes.push_back({"c", "third"});
  EXPECT_THAT(
      render_summary(outcome, "apply", {}, {}, {}),
      testing::AllOf(testing::HasSubstr("keelson get notes"), testing::Not(testing::HasSubstr("second"))));
}

}  // namespace
}  // namespace keelson::report
