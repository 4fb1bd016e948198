#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace keelson::graph {

using ObjectId = std::size_t;  // An index into the objects that the graph was inferred from.
using StepId = std::size_t;

enum class Milestone {
  Applied,       // The server has accepted the object.
  Ready,         // It is healthy: a CRD is established, an APIService available, a Job complete.
  Discoverable,  // A CRD's kind is in discovery, which is what controllers read.
  Answering,     // A webhook configuration, admission policy binding or conversion webhook is in force.
  Migrated,      // A CRD's instances are stored in its new version, and the old one is dropped.
  Gone,          // It no longer exists.
  Barrier,       // Nothing to do: it joins many steps to many, with few edges.
};

std::string_view to_string(Milestone milestone);

struct Edge {
  StepId needs = 0;
  std::string_view rule;  // Its name in the table of rules.
  std::string because;    // For people: "spec.serviceAccountName names it".
  bool yields = false;    // The waiter may start all the same, and judges for itself how long to wait.
};

struct Step {
  std::optional<ObjectId> object;  // Only a barrier has none.
  Milestone milestone = Milestone::Applied;
  std::string label;  // What a barrier stands for.
  std::vector<Edge> edges;
};

// Steps, and what each waits for. Those that inference returns have no cycle.
class Graph {
 public:
  // Adds the step if it is not there yet.
  StepId step(ObjectId object, Milestone milestone);
  StepId barrier(std::string label);

  // A second edge between the same steps is ignored.
  void add_edge(StepId waiter, Edge edge);

  std::optional<StepId> find(ObjectId object, Milestone milestone) const;
  const std::vector<Step>& steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
  std::map<std::pair<ObjectId, Milestone>, StepId> index_;
  std::set<std::pair<StepId, StepId>> joined_;
};

}  // namespace keelson::graph
