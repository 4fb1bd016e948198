#include "ops/election.hpp"

#include <gmock/gmock.h>

#include "base/tasks.hpp"
#include "support/fake_cluster.hpp"
#include "support/virtual_time.hpp"

namespace keelson::ops {
namespace {

TEST(Election, ALeaderThatIsCutOffHasItsTimeToStopBeforeAnotherLeads) {
  for (Duration cut_at = 100ms; cut_at < 5s; cut_at += 300ms) {
    test::VirtualTime time;
    test::FakeCluster cluster{time.loop};
    cluster.round_trip = 40ms;
    struct Severable : cluster::Cluster {
      Severable(Loop& own_loop, Cluster& real) : loop(own_loop), inner(real) {}
      std::string address() const override { return inner.address(); }
      cluster::Exchange send(const cluster::Request& request) override {
        if (loop.now() >= cut) loop.sleep(24h);
        return inner.send(request);
      }
      cluster::Exchange stream(const cluster::Request& request,
                               const std::function<bool(std::string_view)>& on_line) override {
        return inner.stream(request, on_line);
      }
      Loop& loop;
      Cluster& inner;
      Instant cut;
    } link{time.loop, cluster};
    link.cut = time.loop.now() + cut_at;

    Election first{time.loop, link, {.ns = "default", .name = "leader", .identity = "first"}};
    Election second{time.loop, cluster, {.ns = "default", .name = "leader", .identity = "second"}};
    ASSERT_TRUE(first.win({}));
    Instant lost, passed;
    all_of(time.loop, {[&] {
                         EXPECT_EQ(first.hold([] {}).code, "lease-lost");
                         lost = time.loop.now();
                       },
                       [&] {
                         EXPECT_TRUE(second.win({}));
                         passed = time.loop.now();
                       }});
    EXPECT_EQ(lost + 5s, first.exclusive_until());
    EXPECT_GE(passed, first.exclusive_until());
    EXPECT_LT(passed, first.exclusive_until() + 1s);
  }
}

}  // namespace
}  // namespace keelson::ops
