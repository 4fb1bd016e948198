#include "graph/builder.hpp"

#include <algorithm>
#include <list>
#include <utility>

#include "base/text.hpp"
#include "graph/bundle.hpp"
#include "graph/topological.hpp"

namespace keelson::graph {
namespace {

// Up to this many, direct edges make a plan easier to read than a barrier does.
constexpr std::size_t kMostDirectEdges = 8;

StepSet flood(const std::vector<StepIds>& links, StepIds open, std::size_t size) {
  StepSet reached(size);
  while (!open.empty()) {
    const StepId step = open.back();
    open.pop_back();
    if (reached[step]) continue;
    reached[step] = true;
    if (step < links.size()) append(open, links[step]);
  }
  return reached;
}

}  // namespace

StepIds GraphBuilder::steps(const std::vector<ObjectId>& objects, Milestone milestone) {
  StepIds found;
  found.reserve(objects.size());
  for (const ObjectId object : objects) found.push_back(step(object, milestone));
  return found;
}

void GraphBuilder::propose(StepId waiter, StepId needs, Strength strength, std::string because) {
  if (waiter == needs && strength != Strength::Explicit) return;
  proposals_.push_back({waiter, {needs, rule_, std::move(because)}, strength});
}

void GraphBuilder::propose_all(StepId waiter, const std::string& label, const std::vector<ObjectId>& objects,
                               Milestone milestone, Strength strength, const std::string& because) {
  if (objects.size() <= kMostDirectEdges) {
    for (const ObjectId object : objects) propose(waiter, step(object, milestone), strength, because);
    return;
  }
  const auto [shared, is_new] = shared_barriers_.try_emplace(label);
  if (is_new) {
    shared->second = barrier(label);
    for (const ObjectId object : objects) {
      propose(shared->second, step(object, milestone), strength, "it is one of them");
    }
  }
  propose(waiter, shared->second, strength, because);
}

void GraphBuilder::connect(StepId waiter, StepId needs, std::string because) {
  add(waiter, {needs, rule_, std::move(because)});
}

void GraphBuilder::connect_yielding(StepId waiter, StepId needs, std::string because) {
  add(waiter, {needs, rule_, std::move(because), true});
}

void GraphBuilder::withdraw_needs(const StepIds& steps,
                                  const std::function<bool(ObjectId, ObjectId)>& is_unwanted) {
  if (steps.empty()) return;
  // A list keeps their order, while those of a few waiters are replaced.
  std::list<Proposal> all;
  std::multimap<StepId, std::list<Proposal>::iterator> by_waiter;
  const auto enter = [&](std::vector<Proposal>& more) {
    for (Proposal& one : std::exchange(more, {})) {
      const auto place = all.insert(all.end(), std::move(one));
      by_waiter.emplace(place->waiter, place);
    }
  };
  enter(proposals_);

  const auto object_of = [&](StepId id) { return graph_.steps()[id].object; };
  for (const StepId step : steps) {
    std::set<StepId> seen{step};
    std::vector<Proposal> kept;
    // A barrier is shared with other waiters, so this one waits for its members directly.
    const std::function<void(StepId, StepId)> visit = [&](StepId waiter, StepId through) {
      // Being ready follows being applied, which is no proposal.
      for (const Edge& edge : graph_.steps()[through].edges) {
        if (seen.insert(edge.needs).second) visit(edge.needs, edge.needs);
      }
      for (auto [next, end] = by_waiter.equal_range(through); next != end; ++next) {
        const Proposal& proposal = *next->second;
        const auto needed = object_of(proposal.edge.needs);
        if (!needed && proposal.strength != Strength::Explicit) {
          visit(waiter, proposal.edge.needs);
        } else if (proposal.strength == Strength::Explicit || !is_unwanted(*object_of(step), *needed)) {
          kept.push_back({waiter, proposal.edge, proposal.strength});
          if (needed && seen.insert(proposal.edge.needs).second)
            visit(proposal.edge.needs, proposal.edge.needs);
        }
      }
    };
    visit(step, step);
    for (const StepId waiter : seen) {
      while (const auto old = by_waiter.extract(waiter)) all.erase(old.mapped());
    }
    enter(kept);
  }
  std::ranges::move(all, std::back_inserter(proposals_));
}

void GraphBuilder::withdraw_preferences(const std::function<bool(ObjectId, ObjectId)>& is_unwanted) {
  const auto object_of = [&](StepId step) { return graph_.steps()[step].object; };
  std::map<StepId, ObjectIds> behind_barrier;
  for (const Proposal& proposal : proposals_) {
    const auto needed = object_of(proposal.edge.needs);
    if (needed && !object_of(proposal.waiter)) behind_barrier[proposal.waiter].push_back(*needed);
  }
  std::erase_if(proposals_, [&](const Proposal& proposal) {
    const auto waiter = object_of(proposal.waiter);
    if (proposal.strength != Strength::Preferred || !waiter) return false;
    if (const auto needed = object_of(proposal.edge.needs)) return is_unwanted(*waiter, *needed);
    return std::ranges::any_of(behind_barrier[proposal.edge.needs],
                               [&](ObjectId needed) { return is_unwanted(*waiter, needed); });
  });
}

void GraphBuilder::add(StepId waiter, Edge edge) {
  needs_.resize(graph_.steps().size());
  waiters_.resize(graph_.steps().size());
  needs_[waiter].push_back(edge.needs);
  waiters_[edge.needs].push_back(waiter);
  graph_.add_edge(waiter, std::move(edge));
}

// The steps that the proposals would put on a cycle, or between two.
StepSet GraphBuilder::tangled_steps() const {
  Links needs = needs_;
  Links waiters = waiters_;
  needs.resize(graph_.steps().size());
  waiters.resize(graph_.steps().size());
  for (const Proposal& proposal : proposals_) {
    needs[proposal.waiter].push_back(proposal.edge.needs);
    waiters[proposal.edge.needs].push_back(proposal.waiter);
  }
  StepSet tangled(needs.size(), true);
  for (const Links* links : {&needs, &waiters}) {
    for (const StepId step : topological_order(*links)) tangled[step] = false;
  }
  return tangled;
}

// The shortest way in which `from` waits for `to`, both included; empty if it does not.
StepIds GraphBuilder::chain(StepId from, StepId to, const StepSet& within) const {
  std::map<StepId, StepId> came_from{{from, from}};
  StepIds queue{from};
  for (std::size_t next = 0; next < queue.size() && !came_from.contains(to); ++next) {
    const StepId step = queue[next];
    for (const Edge& edge : graph_.steps()[step].edges) {
      if (within[edge.needs] && came_from.emplace(edge.needs, step).second) queue.push_back(edge.needs);
    }
  }
  if (!came_from.contains(to)) return {};
  StepIds path{to};
  while (path.back() != from) path.push_back(came_from[path.back()]);
  std::reverse(path.begin(), path.end());
  return path;
}

Diagnostic GraphBuilder::explain_cycle(const Proposal& refused, const StepIds& cycle) const {
  const auto line = [&](StepId waiter, const Edge& edge) {
    return format("{} waits for {}: {}", describe(waiter), describe(edge.needs), edge.because);
  };
  std::vector<std::string> notes{line(refused.waiter, refused.edge)};
  for (std::size_t i = 0; i + 1 < cycle.size(); ++i) {
    notes.push_back(
        line(cycle[i], *std::ranges::find(graph_.steps()[cycle[i]].edges, cycle[i + 1], &Edge::needs)));
  }
  auto object = graph_.steps()[refused.waiter].object;
  if (!object) object = graph_.steps()[refused.edge.needs].object;
  const Location where = object ? objects_[*object].where : Location{};
  if (refused.strength == Strength::Explicit) {
    return {.code = "ordering-cycle",
            .message = format("{} is asked to wait for itself", describe(refused.waiter)),
            .where = where,
            .notes = std::move(notes),
            .help = "remove one of the annotations that ask for this order"};
  }
  return {.severity = Severity::Note,
          .code = "cycle-broken",
          .message = format("{} does not wait for {}, as that would close a cycle", describe(refused.waiter),
                            describe(refused.edge.needs)),
          .where = where,
          .notes = std::move(notes)};
}

Diagnostics GraphBuilder::resolve_edges() {
  const StepSet tangled = tangled_steps();
  std::vector<Proposal> doubtful;
  for (Proposal& proposal : std::exchange(proposals_, {})) {
    if (tangled[proposal.waiter] && tangled[proposal.edge.needs]) {
      doubtful.push_back(std::move(proposal));
    } else {
      add(proposal.waiter, std::move(proposal.edge));
    }
  }
  std::stable_sort(doubtful.begin(), doubtful.end(),
                   [](const Proposal& a, const Proposal& b) { return a.strength > b.strength; });
  Diagnostics diagnostics;
  for (Proposal& proposal : doubtful) {
    const StepIds cycle = chain(proposal.edge.needs, proposal.waiter, tangled);
    if (cycle.empty()) {
      add(proposal.waiter, std::move(proposal.edge));
    } else {
      diagnostics.push_back(explain_cycle(proposal, cycle));
    }
  }
  return diagnostics;
}

StepSet GraphBuilder::needs_of(const StepIds& steps) const {
  return flood(needs_, steps, graph_.steps().size());
}

StepSet GraphBuilder::waiters_of(const StepIds& steps) const {
  return flood(waiters_, steps, graph_.steps().size());
}

std::vector<ObjectId> GraphBuilder::objects_in(const StepSet& steps) const {
  ObjectIds objects;
  for (StepId step = 0; step < steps.size(); ++step) {
    if (steps[step] && graph_.steps()[step].object) objects.push_back(*graph_.steps()[step].object);
  }
  sort_unique(objects);
  return objects;
}

std::string GraphBuilder::describe(StepId step) const {
  const Step& described = graph_.steps()[step];
  if (!described.object) return described.label;
  return format("{} ({})", to_string(objects_[*described.object].key), to_string(described.milestone));
}

}  // namespace keelson::graph
