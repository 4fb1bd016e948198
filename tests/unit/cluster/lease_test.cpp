#include "cluster/lease.hpp"

#include "base/tasks.hpp"
#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

class Leasing : public WithFakeCluster {
 protected:
  static LeaseTerms terms_for(const char* holder) {
    return {.ns = "default", .name = "lock", .holder = holder};
  }
  void SetUp() override { ASSERT_TRUE(first.acquire()); }

  Lease first{loop, server, terms_for("first")};
  Lease second{loop, server, terms_for("second")};
};

TEST_F(Leasing, KeepsOthersOutWhileItIsRenewed) {
  TaskGroup renewing(loop);
  renewing.spawn([&] { first.renew_until_taken(); });
  std::string holder;
  EXPECT_FALSE(within(
      loop, 2min, [&] { std::ignore = second.acquire([&](const std::string& name) { holder = name; }); }));
  EXPECT_EQ(holder, "first");
}

TEST_F(Leasing, PassesOnAtOnceWhenReleased) {
  first.release();
  ASSERT_TRUE(second.acquire());
  EXPECT_EQ(time.elapsed(), 0s);
}

TEST_F(Leasing, IsTakenFromASilentHolderOnlyAfterItHasStoppedTrustingIt) {
  ASSERT_TRUE(second.acquire());
  EXPECT_EQ(time.elapsed(), 15s);
  EXPECT_LT(first.trusted_until(), loop.now());
  EXPECT_TRUE(within(loop, 1s, [&] { first.renew_until_taken(); }));
}

TEST_F(Leasing, IsTakenAtOnceFromAHolderKnownToBeDead) {
  LeaseTerms terms = terms_for("third");
  terms.is_dead = [](std::string_view holder) { return holder == "first"; };
  ASSERT_TRUE(Lease(loop, server, terms).acquire());
  EXPECT_EQ(time.elapsed(), 0s);
}

TEST_F(Leasing, SurvivesARenewalWhoseReplyWasLost) {
  fail_next(1, Mishap::lost_reply());
  EXPECT_FALSE(within(loop, 1min, [&] { first.renew_until_taken(); }));
  EXPECT_GT(first.trusted_until(), loop.now());
}

TEST_F(Leasing, IsNotRemovedByAHolderThatHasLostIt) {
  ASSERT_TRUE(second.acquire());
  first.remove();
  EXPECT_EQ(text_at(server.get({"coordination.k8s.io", "Lease", "default", "lock"}), "spec.holderIdentity"),
            "second");
}

}  // namespace
}  // namespace keelson::cluster
