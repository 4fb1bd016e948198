#include "engine/apply/predecessor.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/widgets.hpp"

namespace keelson::engine {
namespace {

using cluster::Fault;
using test::widgets::yaml;

Json shop_service(std::string_view name, std::string_view spec) {
  return yaml(
      format("{{apiVersion: v1, kind: Service, metadata: {{name: {}, namespace: shop}}, spec: {{{}}}}}", name,
             spec));
}

TEST(Predecessor, OnlyWhatTheRefusalPointsAtIsInTheWay) {
  const Json old = shop_service("web", "ports: [{port: 80, nodePort: 30080}]"),
             next = shop_service("front", "");
  EXPECT_TRUE(is_in_the_way(
      old, next,
      cluster::classify(cluster::Response{422, "Invalid value: 30080: provided port is already allocated"})));
  EXPECT_FALSE(is_in_the_way(
      old, next,
      cluster::classify(cluster::Response{422, "Invalid value: 30081: provided port is already allocated"})));
  EXPECT_TRUE(is_in_the_way(old, next, {Fault::Denied, 400, "the host is taken by shop/web"}));
  EXPECT_FALSE(is_in_the_way(old, next, {Fault::Denied, 400, "the host is taken by shop/web-2"}));
}

TEST(Predecessor, WhatMayHoldDataIsNeverInTheWay) {
  const Json claim =
      yaml("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: shop}}");
  EXPECT_FALSE(
      is_in_the_way(claim, claim, cluster::classify(cluster::Response{403, "exceeded quota: allowance"})));
}

TEST(Predecessor, ADenialThatQuotesTheNewNameDoesNotBlameANamesake) {
  Json old = shop_service("web", "");
  make_at(old, "metadata.namespace") = "annex";
  const cluster::Error denial{Fault::Denied, 400, R"(see service "web")"};
  EXPECT_FALSE(is_in_the_way(old, shop_service("web", ""), denial));
  EXPECT_TRUE(is_in_the_way(old, shop_service("front", ""), denial));
}

TEST(Predecessor, MustFreeEnoughOfEveryQuota) {
  struct Case {
    std::string_view old, next, hard, used;
    bool fits;
  };
  constexpr std::string_view kBalancer = "type: LoadBalancer, ports: [{port: 1}]";
  constexpr std::string_view kTwoPorts = "type: NodePort, ports: [{port: 1}, {port: 2}]";
  const std::vector<Case> cases{
      {"", "", "services: '1', pods: '0'", "services: '1', pods: '3'", true},
      {"", "", "count/services: 1k", "count/services: 1k", true},
      {"", "", "count/services: '1'", "count/services: '2'", false},
      {"", "", "services: '1'", "", false},
      {"", kBalancer, "services.loadbalancers: '1'", "services.loadbalancers: '1'", false},
      {kBalancer, kBalancer, "services.loadbalancers: '1'", "services.loadbalancers: '1'", true},
      {kBalancer, kTwoPorts, "services.nodeports: '1'", "services.nodeports: '1'", false},
      {kBalancer, kTwoPorts, "services.nodeports: '2'", "services.nodeports: '1'", true},
      {"", "type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{port: 1}]",
       "services.nodeports: '0'", "services.nodeports: '0'", true}};
  const Json roomy = yaml("status: {hard: {services: '9'}, used: {services: '1'}}");
  for (const auto& [old, next, hard, used, fits] : cases) {
    const Json quota = yaml(format("status: {{hard: {{{}}}, used: {{{}}}}}", hard, used));
    EXPECT_EQ(fits_in_place_of(shop_service("web", old), shop_service("front", next),
                               {"", "v1", "Service", "services"}, {roomy, quota}),
              fits)
        << next << " in " << hard;
  }
}

}  // namespace
}  // namespace keelson::engine
