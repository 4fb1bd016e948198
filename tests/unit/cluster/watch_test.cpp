#include "cluster/watch.hpp"

#include "base/text.hpp"
#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

class Watching : public WithFakeCluster {
 protected:
  void start_following() {
    follower.spawn([this] {
      result = follow(api, kAllConfigMaps, [this](Change change, const Json& object) {
        seen.push_back((change == Change::Present ? "+" : "-") + key_of(object).name);
        return true;
      });
    });
    loop.sleep(1s);
  }

  // The changes happen while no watch can connect.
  void during_outage(const std::function<void()>& changes) {
    server.inject = [](const Call&) { return Mishap::unreachable(); };
    server.cut_watches();
    loop.sleep(1s);
    changes();
    server.inject = nullptr;
    loop.sleep(5s);
  }

  std::vector<std::string> seen;
  std::optional<Reply<>> result;
  TaskGroup follower{loop};
};

TEST_F(Watching, ReportsWhatExistsAndThenEachChangeAtOnce) {
  server.put(listed_map("a"));
  start_following();
  server.put(listed_map("b"));
  server.put(config_map("default", "unselected"));
  server.remove(listed_map("a").key);
  loop.sleep(1ms);
  EXPECT_THAT(seen, ElementsAre("+a", "+b", "-a"));
  EXPECT_EQ(server.calls().size(), 2);
}

TEST_F(Watching, ResumesWhereABrokenConnectionLeftOff) {
  start_following();
  server.put(listed_map("a"));
  loop.sleep(1s);
  during_outage([&] { server.put(listed_map("b")); });
  EXPECT_THAT(seen, ElementsAre("+a", "+b"));
  EXPECT_EQ(server.count(Verb::List), 1);
}

TEST_F(Watching, UsesBookmarksToOutliveTheServersHistory) {
  start_following();
  server.put(secret("default", "unrelated"));
  loop.sleep(1min);
  server.expire_history();
  loop.sleep(1min);
  EXPECT_GT(server.count(Verb::Watch), 2);
  EXPECT_EQ(server.count(Verb::List), 1);
}

TEST_F(Watching, ReportsJustTheDifferenceAfterMissingChanges) {
  for (const char* name : {"gone", "reborn", "same"}) server.put(listed_map(name));
  start_following();
  seen.clear();
  during_outage([&] {
    server.remove(listed_map("gone").key);
    server.remove(listed_map("reborn").key);
    server.put(listed_map("reborn"));
    server.put(listed_map("new"));
    server.expire_history();
  });
  EXPECT_THAT(seen, ElementsAre("-gone", "-reborn", "+new", "+reborn"));
}

TEST_F(Watching, SaysSoWhenAVersionHasExpired) {
  server.expire_history();
  EXPECT_EQ(fault_of(watch(api, kAllConfigMaps, "1", [](Change, const Json&) { return true; })),
            Fault::Expired);
}

TEST_F(Watching, PollsGentlyWhenItMayListButNotWatch) {
  server.inject = [](const Call& call) { return call.verb == Verb::Watch ? Mishap::status(403) : Mishap{}; };
  start_following();
  server.put(listed_map("a"));
  loop.sleep(1min);
  EXPECT_THAT(seen, ElementsAre("+a"));
  EXPECT_LT(server.count(Verb::List), 120);
}

TEST_F(Watching, EndsWhenItMayNotEvenList) {
  fail_next(1, Mishap::status(403));
  start_following();
  EXPECT_EQ(fault_of(result.value()), Fault::Forbidden);
}

TEST_F(Watching, MirrorsUntilToldToStop) {
  server.round_trip = 30ms;
  server.put(listed_map("a"));
  follower.spawn([this] {
    loop.sleep(10s);
    server.remove(listed_map("a").key);
  });
  EXPECT_TRUE(mirror(api, kAllConfigMaps, [](const Snapshot& snapshot) { return !snapshot.empty(); }));
  EXPECT_EQ(time.elapsed(), 10s + 15ms);
}

}  // namespace
}  // namespace keelson::cluster
