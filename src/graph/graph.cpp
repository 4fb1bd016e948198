#include "graph/graph.hpp"

namespace keelson::graph {

std::string_view to_string(Milestone milestone) {
  switch (milestone) {
    case Milestone::Applied: return "applied";
    case Milestone::Ready: return "ready";
    case Milestone::Discoverable: return "discoverable";
    case Milestone::Answering: return "answering";
    case Milestone::Migrated: return "migrated";
    case Milestone::Gone: return "gone";
    case Milestone::Barrier: return "barrier";
  }
  return "";
}

StepId Graph::step(ObjectId object, Milestone milestone) {
  const auto [entry, is_new] = index_.try_emplace({object, milestone}, steps_.size());
  if (is_new) steps_.push_back({.object = object, .milestone = milestone});
  return entry->second;
}

StepId Graph::barrier(std::string label) {
  steps_.push_back({.milestone = Milestone::Barrier, .label = std::move(label)});
  return steps_.size() - 1;
}

void Graph::add_edge(StepId waiter, Edge edge) {
  if (joined_.emplace(waiter, edge.needs).second) steps_.at(waiter).edges.push_back(std::move(edge));
}

std::optional<StepId> Graph::find(ObjectId object, Milestone milestone) const {
  const auto found = index_.find({object, milestone});
  return found == index_.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace keelson::graph
