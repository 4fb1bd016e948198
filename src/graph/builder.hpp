#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.hpp"
#include "manifest/object.hpp"

namespace keelson::graph {

using StepIds = std::vector<StepId>;
using StepSet = std::vector<bool>;  // By StepId, for the steps that there were when it was made.

inline bool has_step(const StepSet& set, StepId step) { return step < set.size() && set[step]; }

// In a cycle the weakest edge gives way, and of equals the one proposed last.
enum class Strength {
  Preferred,  // The other order is only untidy.
  Needed,     // The other order costs a retry or a restart.
  Explicit,   // The user asked for it, so a cycle that only it could break is an error.
  Required,   // The server refuses the other order.
};

// A graph being built. It never has a cycle, as proposed edges join it only in `resolve_edges`.
class GraphBuilder {
 public:
  explicit GraphBuilder(const Objects& objects) : objects_{objects} {}

  StepId step(ObjectId object, Milestone milestone) { return graph_.step(object, milestone); }
  StepId applied(ObjectId object) { return step(object, Milestone::Applied); }
  StepId ready(ObjectId object) { return step(object, Milestone::Ready); }
  StepId gone(ObjectId object) { return step(object, Milestone::Gone); }
  StepIds steps(const std::vector<ObjectId>& objects, Milestone milestone);
  StepId barrier(std::string label) { return graph_.barrier(std::move(label)); }

  // The rule that edges are credited to from here on. It must be a literal.
  void begin_rule(std::string_view name) { rule_ = name; }

  void propose(StepId waiter, StepId needs, Strength strength, std::string because);

  // Proposes an edge to each object's milestone, by way of a barrier if there are many. Calls with one label
  // must give the same objects, and share the barrier.
  void propose_all(StepId waiter, const std::string& label, const std::vector<ObjectId>& objects,
                   Milestone milestone, Strength strength, const std::string& because);

  // Takes back each Preferred proposal that would make an object wait for one of which this holds.
  void withdraw_preferences(const std::function<bool(ObjectId waiter, ObjectId needed)>& is_unwanted);

  // Takes back each inferred proposal by which one of these objects' steps would wait, however indirectly,
  // for an object of which this holds.
  void withdraw_needs(const StepIds& steps,
                      const std::function<bool(ObjectId waiter, ObjectId needed)>& is_unwanted);

  // Adds what was proposed, less what would close a cycle, and says what that was.
  Diagnostics resolve_edges();

  // For an edge that is known to close no cycle.
  void connect(StepId waiter, StepId needs, std::string because);
  void connect_yielding(StepId waiter, StepId needs, std::string because);

  // These steps, and all that they wait for.
  StepSet needs_of(const StepIds& steps) const;

  // These steps, and all that waits for them.
  StepSet waiters_of(const StepIds& steps) const;
  StepSet waiters_of(StepId step) const { return waiters_of(StepIds{step}); }

  std::vector<ObjectId> objects_in(const StepSet& steps) const;

  // "Deployment shop/web (ready)"
  std::string describe(StepId step) const;

  const Graph& graph() const { return graph_; }
  Graph finish() && { return std::move(graph_); }

 private:
  struct Proposal {
    StepId waiter = 0;
    Edge edge;
    Strength strength = Strength::Needed;
  };
  using Links = std::vector<StepIds>;  // By StepId.

  void add(StepId waiter, Edge edge);
  StepSet tangled_steps() const;
  StepIds chain(StepId from, StepId to, const StepSet& within) const;
  Diagnostic explain_cycle(const Proposal& refused, const StepIds& cycle) const;

  const Objects& objects_;
  Graph graph_;
  Links needs_;
  Links waiters_;
  std::string_view rule_;
  std::vector<Proposal> proposals_;
  std::map<std::string, StepId> shared_barriers_;
};

}  // namespace keelson::graph
