#include "cluster/discovery.hpp"

#include "unit/cluster/fixture.hpp"

namespace keelson::cluster {
namespace {

// The parameter says whether the server has aggregated discovery.
class Discovering : public WithFakeCluster, public testing::WithParamInterface<bool> {
 protected:
  Discovering() { server.aggregated_discovery = GetParam(); }
};

INSTANTIATE_TEST_SUITE_P(NewAndOldServers, Discovering, testing::Bool());

TEST_P(Discovering, FindsBuiltInAndCustomKindsInFewRoundTrips) {
  server.put(crd("Widget"));
  server.round_trip = 30ms;
  const Catalog catalog = discover(api).value();
  EXPECT_THAT(catalog.preferred(), testing::IsSupersetOf({kWidgets, kDeployments, resources::kNamespaces}));
  EXPECT_TRUE(catalog.unknown_groups().empty());
  EXPECT_LE(time.elapsed(), GetParam() ? 30ms : 90ms);
}

TEST_P(Discovering, MarksAGroupWithADeadBackendAsUnknown) {
  const Object metrics =
      object_of("apiregistration.k8s.io/v1", "APIService", "", "v1.metrics.example.com",
                {{"spec", JsonObject{{"group", "metrics.example.com"}, {"version", "v1"}}}});
  server.never_ready(metrics.key);
  ASSERT_TRUE(apply(resources::kApiServices, metrics));
  EXPECT_THAT(discover(api).value().unknown_groups(), ElementsAre("metrics.example.com"));
}

TEST_P(Discovering, RefusesAServerThatIsNotKubernetes) {
  fail_next(2, {.answer = Response{200, "<html>Please sign in</html>"}});
  EXPECT_EQ(discover(api).error().message,
            "cannot discover the server's APIs: https://fake.test is not a Kubernetes API server");
}

using DiscoveringOneByOne = WithFakeCluster;

TEST_F(DiscoveringOneByOne, DoesNotWaitLongForAGroupThatHangs) {
  server.aggregated_discovery = false;
  server.put(test::crd("Widget"));
  server.inject = [](const Call& call) {
    return Mishap{.delay = call.request.path == "/apis/example.com/v1" ? 1h : 0h};
  };
  EXPECT_THAT(discover(api).value().unknown_groups(), ElementsAre("example.com"));
  EXPECT_EQ(time.elapsed(), 10s);
}

TEST_F(DiscoveringOneByOne, TakesLostConnectionsForNoDeadGroup) {
  server.aggregated_discovery = false;
  server.put(test::crd("Widget"));
  server.inject = [](const Call& call) {
    return call.request.path == "/apis/example.com/v1" && call.at < 15s ? Mishap::unreachable() : Mishap{};
  };
  EXPECT_THAT(discover(api).value().unknown_groups(), testing::IsEmpty());
}

TEST_F(DiscoveringOneByOne, WaitsForTheServersOwnGroups) {
  server.aggregated_discovery = false;
  server.inject = [](const Call& call) {
    return Mishap{.delay = call.request.path == "/apis/batch/v1" ? 30s : 0s};
  };
  EXPECT_THAT(discover(api).value().unknown_groups(), testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::cluster
