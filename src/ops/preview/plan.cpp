#include "ops/preview/plan.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "check/check.hpp"
#include "engine/run/step_queue.hpp"
#include "graph/topological.hpp"
#include "manifest/lifecycle.hpp"

namespace keelson::ops {
namespace {

using graph::Milestone;

// Lays graphs end to end in a plan that has its changes, and finds the chain that should take longest.
class PlanSteps {
 public:
  explicit PlanSteps(Plan& plan) : plan_(plan) {}

  // `first_change` is that of the graph's first object. Unless `all_are_goals`, only writes are.
  void add(const graph::Graph& graph, const Objects& objects, std::size_t first_change, bool all_are_goals) {
    const std::size_t first_step = plan_.steps.size();
    for (const graph::Step& step : graph.steps()) {
      PlanStep added{.milestone = std::string{to_string(step.milestone)}, .label = step.label};
      if (step.object) added.change = first_change + *step.object;
      for (const graph::Edge& edge : step.edges)
        added.waits.push_back({first_step + edge.needs, std::string{edge.rule}, edge.because});
      if (added.waits.empty() && barrier_) added.waits.push_back({*barrier_, "prune", "pruning comes last"});
      const bool is_idle = added.change && plan_.changes[*added.change].action == Action::Unchanged;
      lengths_.push_back(is_idle ? 0 : engine::expected_length(step, objects));
      if (all_are_goals || engine::is_write(step) || step.milestone == Milestone::Migrated)
        goals_.push_back(plan_.steps.size());
      plan_.steps.push_back(std::move(added));
    }
  }

  // What is added from now on waits for every goal so far.
  void add_barrier(std::string label) {
    std::vector<bool> is_awaited(plan_.steps.size());
    for (const std::size_t goal : goals_) {
      for (const PlanStep::Wait& wait : plan_.steps[goal].waits) is_awaited[wait.step] = true;
    }
    PlanStep barrier{.milestone = std::string{to_string(Milestone::Barrier)}, .label = std::move(label)};
    for (const std::size_t goal : goals_) {
      if (!is_awaited[goal]) barrier.waits.push_back({goal, "prune", "it is part of the bundle"});
    }
    barrier_ = plan_.steps.size();
    plan_.steps.push_back(std::move(barrier));
    lengths_.push_back(0);
  }

  std::vector<std::size_t> longest_chain() const {
    std::vector<long> ends(plan_.steps.size());
    std::vector<std::optional<std::size_t>> previous(ends.size());
    for (const std::size_t step : in_order()) {
      for (const PlanStep::Wait& wait : plan_.steps[step].waits) {
        if (ends[wait.step] <= ends[step]) continue;
        ends[step] = ends[wait.step];
        previous[step] = wait.step;
      }
      ends[step] += lengths_[step];
    }
    const auto last = std::ranges::max_element(goals_, {}, [&](std::size_t step) { return ends[step]; });
    std::vector<std::size_t> chain;
    if (last == goals_.end() || ends[*last] == 0) return chain;
    for (std::optional step = *last; step; step = previous[*step]) {
      if (!chain.empty() || lengths_[*step] > 0) chain.push_back(*step);
    }
    std::ranges::reverse(chain);
    return chain;
  }

 private:
  // Each step after all that it waits for.
  std::vector<std::size_t> in_order() const {
    std::vector<std::vector<std::size_t>> needs(plan_.steps.size());
    for (std::size_t step = 0; step < needs.size(); ++step) {
      for (const PlanStep::Wait& wait : plan_.steps[step].waits) needs[step].push_back(wait.step);
    }
    return graph::topological_order(needs);
  }

  Plan& plan_;
  std::vector<long> lengths_;
  std::vector<std::size_t> goals_;
  std::optional<std::size_t> barrier_;
};

Change first_change_of(const Object& object, const graph::SyncPosition& position) {
  Change change{.object = object.key,
                .version = object.version,
                .where = object.where,
                .action = Action::Created,
                .local = true};
  if (object.key.name.empty()) change.object.name = string_at(object.body, "metadata.generateName");
  if (position.hook) change.detail = hook_detail(*position.hook);
  if (handling_of(object.body) == Handling::Await) {
    change.action = Action::Skipped;
    change.detail = "someone else is to create it";
  }
  return change;
}

}  // namespace

Plan plan_of(engine::Run& run, const Preview& preview) {
  const engine::ApplyPlan& planned = preview.prepared.plan;
  Plan result;
  for (const DryRunResult& dry_run : preview.effects.results) result.changes.push_back(dry_run.change);
  for (const Object& object : planned.skipped) {
    result.changes.push_back({.object = object.key,
                              .version = object.version,
                              .where = object.where,
                              .action = Action::Skipped,
                              .detail = "its kind is missing"});
  }
  // An apply keeps quiet about how it came by its order.
  for (const Diagnostic& finding : planned.order.diagnostics) {
    if (finding.severity == Severity::Note) run.note(finding);
  }
  graph::Graph graph = planned.order.graph;
  for (graph::ObjectId id = 0; id < planned.objects.size(); ++id) {
    if (planned.object_plans[id].mode == engine::ApplyMode::Migrate) engine::add_migration(graph, id);
  }
  PlanSteps steps{result};
  steps.add(graph, planned.objects, 0, planned.policy.wait);
  if (const app::RemovalPlan& removal = preview.effects.removal; !removal.to_delete.empty()) {
    steps.add_barrier("the whole bundle");
    steps.add(removal.graph, removal.to_delete, planned.objects.size(), true);
  }
  result.longest_chain = steps.longest_chain();
  return result;
}

Plan plan_offline(Objects objects, check::Assumptions assumptions) {
  const check::Subject subject{std::move(objects), std::move(assumptions)};
  Plan result{.offline = true};
  for (Diagnostic& error : check::obstacles_to_install(subject))
    result.outcome.failures.push_back({std::move(error)});
  const graph::RunObjects selected = graph::objects_to_run(subject.bundle.objects(), {Operation::Install});
  const graph::InstallGraph order =
      graph::infer_install(selected.objects, check::inference_inputs(subject), selected.positions);
  for (const Diagnostics* findings : {&subject.prepared.diagnostics, &order.diagnostics}) {
    for (const Diagnostic& finding : *findings) {
      if (finding.severity != Severity::Error) result.diagnostics.push_back(finding);
    }
  }
  if (!result.outcome.succeeded()) return result;
  for (graph::ObjectId id = 0; id < selected.objects.size(); ++id)
    result.changes.push_back(first_change_of(selected.objects[id], selected.positions[id]));
  PlanSteps steps{result};
  steps.add(order.graph, selected.objects, 0, true);
  result.longest_chain = steps.longest_chain();
  return result;
}

}  // namespace keelson::ops
