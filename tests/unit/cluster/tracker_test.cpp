#include "cluster/tracker.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

class Tracking : public WithFakeCluster {
 protected:
  Json start(const std::string& name, Duration ready_after) {
    const Object web = deployment("default", name);
    server.ready_after(web.key, ready_after);
    return apply(kDeployments, web).value().object;
  }

  // When it was seen to be ready.
  Duration await(const Json& written) {
    const auto is_ready = [](Change, const Json& live) {
      return integer_at(live, "status.readyReplicas") == 1;
    };
    EXPECT_TRUE(tracker.until(target_of(kDeployments, key_of(written)), written, is_ready));
    return time.elapsed();
  }

  Tracker tracker{api, {deployment("default", "expected").key}};
};

TEST_F(Tracking, SharesOneWatchAndListsNothing) {
  for_each_index(loop, 20, [&](std::size_t i) {
    const Duration delay = 1s * static_cast<int>(i + 1);
    EXPECT_EQ(await(start(format("web-{}", i), delay)), delay);
  });
  EXPECT_EQ(server.count(Verb::Watch), 1);
  EXPECT_EQ(server.count(Verb::List) + server.count(Verb::Get), 0);
}

TEST_F(Tracking, MissesNothingThatHappenedBeforeTheSharedWatchBegan) {
  const Json early = start("early", 1s);
  loop.sleep(2s);
  const Json late = start("late", 1min);
  TaskGroup others(loop);
  others.spawn([&] { await(late); });
  loop.sleep(1s);
  EXPECT_EQ(await(early), 3s);
}

TEST_F(Tracking, KeepsNothingOfOtherPeoplesObjects) {
  TaskGroup others(loop);
  others.spawn([&] { await(start("ours", 1min)); });
  loop.sleep(1s);
  const Json first = start("theirs", 1s);
  for (int i = 0; i < 50; ++i) start(format("theirs-{}", i), 1s);
  loop.sleep(2s);
  EXPECT_EQ(tracker.objects_held(), 1);
  // What was dropped is not missed.
  EXPECT_EQ(await(first), 3s);
}

TEST_F(Tracking, KeepsWhatOutrunsTheWaitOnAnExpectedObject) {
  TaskGroup others(loop);
  others.spawn([&] { await(start("ours", 1min)); });
  loop.sleep(1s);
  const Json written = start("expected", 1s);
  loop.sleep(2s);
  EXPECT_EQ(tracker.objects_held(), 2);
  EXPECT_EQ(await(written), 3s);
  EXPECT_EQ(server.count(Verb::Watch), 1);
}

TEST_F(Tracking, RecoversFromAVersionThatIsTooOld) {
  const Json written = start("web", 10s);
  server.put(secret("default", "later"));
  server.expire_history();
  EXPECT_EQ(await(written), 10s);
}

TEST_F(Tracking, MissesNothingWhenTheLookAfterAListFails) {
  const Json written = start("web", 1s);
  loop.sleep(2s);
  server.expire_history();
  server.inject = [&](const Call& call) {
    const bool is_first_look = call.verb == Verb::Get && server.count(Verb::Get) == 1;
    return is_first_look ? Mishap::status(404, "404 page not found") : Mishap{};
  };
  EXPECT_TRUE(within(loop, 1min, [&] { await(written); }));
}

TEST_F(Tracking, PollsWhenItMayOnlyGet) {
  server.inject = [](const Call& call) {
    return call.verb == Verb::Watch || call.verb == Verb::List ? Mishap::status(403) : Mishap{};
  };
  EXPECT_THAT(await(start("web", 10s)), testing::AllOf(testing::Ge(10s), testing::Lt(12s)));
}

TEST_F(Tracking, ShowsAnAbsentObjectAsDeleted) {
  const auto is_gone = [](Change change, const Json&) { return change == Change::Deleted; };
  EXPECT_TRUE(tracker.until({kDeployments, "default", "none"}, nullptr, is_gone));
  EXPECT_EQ(time.elapsed(), 0s);
}

}  // namespace
}  // namespace keelson::cluster
