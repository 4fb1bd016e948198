#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "cluster/api.hpp"
#include "cluster/resources.hpp"
#include "support/fake_cluster.hpp"
#include "support/objects.hpp"
#include "support/virtual_time.hpp"

namespace keelson::cluster {

using namespace test;
using testing::ElementsAre;

inline const Resource kWidgets{"example.com", "v1", "Widget", "widgets"};
inline const Resource kDeployments{"apps", "v1", "Deployment", "deployments"};
inline const Query kAllConfigMaps{.resource = resources::kConfigMaps, .ns = "default", .labels = "test"};

// One that kAllConfigMaps selects.
inline Object listed_map(const std::string& name) {
  return with(config_map("default", name), "metadata.labels.test", "yes");
}

template <class T>
std::optional<Fault> fault_of(const Reply<T>& reply) {
  return reply ? std::nullopt : std::optional(reply.error().fault);
}

class WithFakeCluster : public testing::Test {
 protected:
  Reply<Written> apply(const Resource& resource, const Object& object, const WriteOptions& options = {}) {
    return api.patch(target_of(resource, object.key), Patch::Apply, object.body, options);
  }

  // The next `count` requests suffer it.
  void fail_next(std::size_t count, const Mishap& mishap) {
    server.inject = [mishap, end = server.calls().size() + count](const Call& call) {
      return call.number < end ? mishap : Mishap{};
    };
  }

  VirtualTime time;
  Loop& loop = time.loop;
  FakeCluster server{loop};
  Api api{loop, server};
};

}  // namespace keelson::cluster
