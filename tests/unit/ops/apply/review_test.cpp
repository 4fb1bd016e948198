#include "ops/preview/review.hpp"

#include <array>

#include <gmock/gmock.h>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "ops/apply/apply.hpp"
#include "ops/apply/prune_limits.hpp"
#include "unit/ops/world.hpp"

namespace keelson::ops::world {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Objects numbered_settings(int count, const Json& value = "1") {
  Objects objects;
  for (int i = 0; i < count; ++i)
    objects.push_back(with(config_map("default", format("c{}", i)), "data.v", value));
  return objects;
}

class Reviewing : public testing::Test {
 protected:
  void SetUp() override { ASSERT_TRUE(world.run(world.apply(numbered_settings(4))).succeeded()); }

  ReviewedRun plan_for(const Objects& bundle) {
    Reviewed reviewed;
    world.run([&](const Session& session) {
      reviewed = review(session, bundle, {.app = {"default", "shop"}});
    });
    return reviewed.run.value();
  }

  Report follow(const ReviewedRun& reviewed) {
    return world.run([&](const Session& session) { apply_reviewed(session, reviewed, {}); });
  }

  World world;
};

TEST_F(Reviewing, APlanIsAppliedOnce) {
  const ReviewedRun plan = plan_for(numbered_settings(3, "2"));
  EXPECT_EQ(follow(plan).trouble(), "");
  EXPECT_THAT(world.differences_from(numbered_settings(3, "2")), IsEmpty());
  EXPECT_THAT(follow(plan).trouble(), HasSubstr("is at revision 2, and was at revision 1"));
}

TEST_F(Reviewing, OfTwoPlansThatRunAtOnceTheSecondIsRefused) {
  const std::array plans{plan_for(numbered_settings(4, "2")), plan_for(numbered_settings(4, "3"))};
  std::array<Report, 2> reports;
  for_each_index(world.loop, plans.size(), [&](std::size_t i) { reports.at(i) = follow(plans.at(i)); });
  ASSERT_NE(reports[0].succeeded(), reports[1].succeeded());
  EXPECT_THAT(reports.at(reports[0].succeeded() ? 1 : 0).failure_codes(), ElementsAre("stale-plan"));
  EXPECT_THAT(world.differences_from(numbered_settings(4, reports[0].succeeded() ? "2" : "3")), IsEmpty());
}

TEST_F(Reviewing, TheLimitOnPruningRefusesBeforeAnyWrite) {
  const Report refused = world.run(world.apply(numbered_settings(1), {.max_prune = 2}));
  EXPECT_THAT(refused.failure_codes(), ElementsAre("too-many-prunes"));
  EXPECT_THAT(world.differences_from(numbered_settings(4)), IsEmpty());
  const Report allowed = world.run(world.apply(numbered_settings(1), {.max_prune = 3}));
  EXPECT_EQ(allowed.objects(Action::Pruned).size(), 3U);
  EXPECT_THAT(allowed.note_codes(), IsEmpty());
}

TEST_F(Reviewing, WhatIsKeptDoesNotCountAsPruned) {
  Objects bundle = numbered_settings(4);
  make_at(bundle[3].body, "metadata.annotations") = JsonObject{{"keelson.dev/keep", "true"}};
  ASSERT_TRUE(world.run(world.apply(bundle)).succeeded());
  EXPECT_EQ(world.run(world.apply(numbered_settings(3), {.max_prune = 0})).trouble(), "");
}

TEST(LimitOnPruning, CountsWhatCouldNotBeRead) {
  app::RemovalPlan removal;
  removal.unreadable.try_emplace(ObjectKey{"", "ConfigMap", "default", "settings"});
  EXPECT_EQ(check_max_prune(removal, 0).size(), 1U);
  EXPECT_THAT(check_max_prune(removal, 1), IsEmpty());
}

TEST_F(Reviewing, PruningOverHalfWarns) {
  EXPECT_THAT(world.run(world.apply(numbered_settings(2))).note_codes(), IsEmpty());
  EXPECT_THAT(world.run(world.apply({config_map("default", "other")})).note_codes(),
              ElementsAre("pruning-most-of-the-app"));
}

}  // namespace
}  // namespace keelson::ops::world
