#include <gmock/gmock.h>

#include <stdexcept>

#include "base/scope_exit.hpp"
#include "base/tasks.hpp"
#include "support/virtual_time.hpp"

namespace keelson {
namespace {

struct Tasks : testing::Test {
  test::VirtualTime time;
  Loop& loop = time.loop;
};

TEST_F(Tasks, WaitsOverlap) {
  all_of(loop, {[&] { loop.sleep(3s); }, [&] { loop.sleep(2s); }});
  EXPECT_EQ(time.elapsed(), 3s);
}

TEST_F(Tasks, ATimeLimitUnwindsNestedTasks) {
  int unwound = 0;
  const Work stuck = [&] {
    const ScopeExit count{[&] { ++unwound; }};
    loop.sleep(1h);
  };
  EXPECT_FALSE(within(loop, 5s, [&] { all_of(loop, {stuck, stuck}); }));
  EXPECT_EQ(unwound, 2);
  EXPECT_EQ(time.elapsed(), 5s);
}

TEST_F(Tasks, ShieldedCleanUpFinishesInACancelledTask) {
  within(loop, 1s, [&] {
    const ScopeExit clean_up{[&] { loop.shielded([&] { loop.sleep(2s); }); }};
    loop.sleep(1h);
  });
  EXPECT_EQ(time.elapsed(), 3s);
}

TEST_F(Tasks, TheFirstToEndCancelsTheRest) {
  EXPECT_EQ(first_of(loop, {[&] { loop.sleep(9s); }, [&] { loop.sleep(4s); }}), 1);
  EXPECT_EQ(time.elapsed(), 4s);
}

TEST_F(Tasks, WidthBoundsHowManyRunAtOnce) {
  const auto second = [&](std::size_t) { loop.sleep(1s); };
  for_each_index(loop, 10, second, 4);
  EXPECT_EQ(time.elapsed(), 3s);
}

TEST_F(Tasks, AnExceptionInATaskReachesTheCaller) {
  EXPECT_THROW(all_of(loop, {[] { throw std::runtime_error("bug"); }, [&] { loop.sleep(1h); }}),
               std::runtime_error);
  EXPECT_EQ(time.elapsed(), 0s);
}

TEST_F(Tasks, ALatchSetEarlierDoesNotBlock) {
  Latch latch{loop};
  EXPECT_FALSE(latch.wait(loop.now() + 1s));
  latch.set();
  EXPECT_TRUE(latch.wait());
}

TEST_F(Tasks, BackoffGrowsUpToItsLimit) {
  Backoff backoff{loop, 100ms, 1s};
  EXPECT_LE(backoff.next(), 100ms);
  for (int i = 0; i < 10; ++i) backoff.next();
  EXPECT_THAT(backoff.next(), testing::AllOf(testing::Gt(750ms), testing::Le(1s)));
}

}  // namespace
}  // namespace keelson
