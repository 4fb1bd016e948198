#pragma once

#include <set>
#include <string>

#include "engine/plan/cluster_info.hpp"

namespace keelson::engine {

// Which of a bundle's objects have their replicas set by an autoscaler.
struct Autoscaled {
  std::set<ObjectKey> targets;
  std::set<std::string> unknown_in;  // Namespaces whose autoscalers cannot be listed.

  bool has(const ObjectKey& key, const Json& live) const;
};

// By the bundle's own autoscalers, and by those on the cluster.
Autoscaled find_autoscaled(cluster::Api& api, const Objects& objects, const LiveNamespaces& namespaces);

}  // namespace keelson::engine
