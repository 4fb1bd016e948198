#pragma once

#include <set>
#include <vector>

#include "graph/component_needs.hpp"
#include "graph/graph.hpp"
#include "manifest/object.hpp"

namespace keelson::graph {

// What only the cluster can tell about objects that are to go.
struct RemovalFacts {
  std::set<ObjectId> own_workloads;  // Custom resources that some workload's chain of owners leads to.
  std::set<ObjectId> dead_backends;  // Webhook configurations and APIServices that nothing answers for.
  ComponentNeeds needs;              // From the record.
};

// One Gone step per object, and no cycle. Bodies are manifests or live objects; some may hold only metadata.
Graph infer_removal(const Objects& objects, const RemovalFacts& facts);

}  // namespace keelson::graph
