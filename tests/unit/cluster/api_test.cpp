#include <algorithm>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

class Retrying : public WithFakeCluster {
 protected:
  Reply<Json> probe() { return api.get({resources::kNamespaces, "", "default"}); }
};

TEST_F(Retrying, RidesOutFaultsThatPass) {
  ASSERT_TRUE(probe());
  for (const Mishap& mishap :
       {Mishap::status(429), Mishap::status(500), Mishap::status(504), Mishap::unreachable()}) {
    const std::size_t before = server.calls().size();
    fail_next(3, mishap);
    EXPECT_TRUE(probe());
    EXPECT_EQ(server.calls().size() - before, 4);
  }
}

TEST_F(Retrying, NeverRepeatsARefusal) {
  for (const int code : {400, 401, 403, 404, 409, 413, 422}) {
    fail_next(1, Mishap::status(code));
    EXPECT_FALSE(probe()) << code;
  }
  EXPECT_EQ(time.elapsed(), 0s);
}

TEST_F(Retrying, GivesUpAtOnceOnAServerThatHasNeverAnswered) {
  fail_next(1, Mishap::unreachable());
  EXPECT_EQ(fault_of(probe()), Fault::Unreachable);
  EXPECT_EQ(time.elapsed(), 0s);
}

TEST_F(Retrying, DoesNotTakeAHangUpOnBadCredentialsForARestart) {
  fail_next(1, Mishap::status(401));
  EXPECT_EQ(fault_of(probe()), Fault::Unauthorized);
  int calls = 0;
  server.inject = [&](const auto&) { return ++calls == 1 ? Mishap::unreachable() : Mishap::status(401); };
  EXPECT_EQ(fault_of(probe()), Fault::Unauthorized);
  EXPECT_EQ(calls, 2);
}

TEST_F(Retrying, GivesUpOnALastingOutageWithoutHammering) {
  ASSERT_TRUE(probe());
  fail_next(10'000, Mishap::unreachable());
  EXPECT_EQ(fault_of(probe()), Fault::Unreachable);
  EXPECT_THAT(time.elapsed(), testing::AllOf(testing::Ge(2min), testing::Lt(3min)));
  EXPECT_LT(server.calls().size(), 120);
  EXPECT_TRUE(api.outage());
}

TEST_F(Retrying, ObeysRetryAfter) {
  fail_next(1, Mishap::status(429, "too many requests", 7s));
  ASSERT_TRUE(probe());
  EXPECT_THAT(server.calls().back().at, testing::AllOf(testing::Ge(7s), testing::Lt(8s)));
}

TEST_F(Retrying, DoesNotSitOutTheRetryAfterOfAColdCache) {
  fail_next(1, Mishap::status(429, "storage is (re)initializing", 30s));
  ASSERT_TRUE(probe());
  EXPECT_LT(time.elapsed(), 1s);
}

TEST_F(Retrying, ForgivesTheRefusalsOfAServerThatHasJustRestarted) {
  ASSERT_TRUE(probe());
  server.inject = [](const Call& call) {
    return call.at < 5s ? Mishap::unreachable() : call.at < 10s ? Mishap::status(403) : Mishap{};
  };
  EXPECT_TRUE(probe());
}

TEST_F(Retrying, FinishesAWriteWhoseReplyWasLost) {
  const Object settings = config_map("default", "settings");
  ASSERT_TRUE(probe());
  fail_next(1, Mishap::lost_reply());
  EXPECT_TRUE(apply(resources::kConfigMaps, settings));
  fail_next(1, Mishap::lost_reply());
  EXPECT_TRUE(api.remove(target_of(resources::kConfigMaps, settings.key)).value().is_null());
  EXPECT_EQ(std::ranges::count_if(server.writes(), &Call::changed), 2);
}

class Throttling : public Retrying {
 protected:
  // The most requests that reach the server together, out of a burst.
  std::size_t width_of_burst(std::size_t requests = 200) {
    server.round_trip = 100ms;
    const std::size_t first = server.calls().size();
    for_each_index(
        loop, requests, [&](std::size_t) { EXPECT_TRUE(probe()); }, requests);
    return std::ranges::count(server.calls(), server.calls()[first].at, &Call::at);
  }

  void write(const Resource& resource, Duration takes) {
    server.round_trip = takes;
    const Json body =
        JsonObject{{"apiVersion", "v1"}, {"kind", resource.kind}, {"metadata", {{"name", "a"}}}};
    EXPECT_TRUE(api.patch({resource, "default", "a"}, Patch::Apply, body));
  }
};

TEST_F(Throttling, BoundsTheRequestsInFlight) {
  EXPECT_EQ(width_of_burst(640), 64);
  EXPECT_EQ(time.elapsed(), 1s);
}

TEST_F(Throttling, HalvesOnceForOneOverloadAndThenRecovers) {
  fail_next(10, Mishap::status(429));
  width_of_burst(10);
  EXPECT_EQ(width_of_burst(), 32);
  width_of_burst(2000);
  EXPECT_EQ(width_of_burst(), 64);
}

TEST_F(Throttling, NarrowsForAServerThatCrawls) {
  fail_next(1, {.delay = 6s});
  ASSERT_TRUE(probe());
  EXPECT_EQ(width_of_burst(), 32);
}

TEST_F(Throttling, NarrowsWhenWritesQueueButNotBelowEight) {
  write(resources::kConfigMaps, 50ms);
  write(resources::kConfigMaps, 2s);
  EXPECT_EQ(api.width(), 32);
  for (int i = 0; i < 10; ++i) write(resources::kConfigMaps, 2s);
  EXPECT_EQ(api.width(), 8);
}

TEST_F(Throttling, TakesAKindThatIsAlwaysSlowForNoQueue) {
  write(resources::kConfigMaps, 50ms);
  for (int i = 0; i < 10; ++i) write(resources::kSecrets, 2s);
  EXPECT_EQ(api.width(), 64);
}

TEST_F(Throttling, FreesThePlacesOfCancelledRequests) {
  fail_next(64, {.delay = 1h});
  EXPECT_FALSE(within(loop, 1s, [&] { width_of_burst(); }));
  EXPECT_EQ(width_of_burst(), 64);
}

class Paging : public WithFakeCluster {
 protected:
  void fill(int count) {
    for (int i = 0; i < count; ++i) server.put(listed_map(format("map-{:04}", i)));
  }
};

TEST_F(Paging, JoinsAllPages) {
  fill(501);
  const Page all = api.list(kAllConfigMaps).value();
  ASSERT_EQ(all.items.size(), 501);
  EXPECT_EQ(key_of(all.items.back()), listed_map("map-0500").key);
  EXPECT_EQ(server.count(Verb::List), 2);
}

TEST_F(Paging, StartsOverWhenTheListingExpires) {
  fill(501);
  server.inject = [&](const Call& call) {
    if (call.number == 1) {
      server.remove(listed_map("map-0000").key);
      server.expire_history();
    }
    return Mishap{};
  };
  const Page all = api.list(kAllConfigMaps).value();
  ASSERT_EQ(all.items.size(), 500);
  EXPECT_EQ(key_of(all.items.front()).name, "map-0001");
}

TEST_F(Paging, StopsWhenTheVisitorHasSeenEnough) {
  fill(5);
  EXPECT_TRUE(api.each_page(
      kAllConfigMaps, [](Page& page) { return page.remaining > 1U; }, 2));
  EXPECT_EQ(server.count(Verb::List), 2);
}

TEST_F(Paging, GivesMetadataItsType) {
  server.put(with(listed_map("a"), "data.key", "value"));
  Query query = kAllConfigMaps;
  query.detail = Detail::Metadata;
  const Json item = api.list(query).value().items.at(0);
  EXPECT_EQ(key_of(item), listed_map("a").key);
  EXPECT_TRUE(at(item, "data").is_null());
}

TEST(Paths, KeepANameInsideItsSegment) {
  EXPECT_EQ(path_of(resources::kSecrets, "a/b", "c?d#e"), "/api/v1/namespaces/a%2Fb/secrets/c%3Fd%23e");
  EXPECT_EQ(path_of(resources::kSecrets, ".", ".."), "/api/v1/namespaces/%2E/secrets/%2E%2E");
  EXPECT_EQ(path_of(resources::kNamespaces, "ignored", "shop"), "/api/v1/namespaces/shop");
}

}  // namespace
}  // namespace keelson::cluster
