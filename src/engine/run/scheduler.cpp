#include "engine/run/scheduler.hpp"

#include <deque>
#include <map>
#include <memory>
#include <ranges>
#include <set>

#include "base/text.hpp"
#include "engine/run/server_probe.hpp"
#include "engine/run/step_queue.hpp"
#include "engine/run/timeline.hpp"

namespace keelson::engine {
namespace {

constexpr std::size_t kMostStallsExplained = 20;

std::string_view goal_of(Milestone milestone) {
  switch (milestone) {
    case Milestone::Applied: return "applied";
    case Milestone::Discoverable: return "in discovery";
    case Milestone::Answering: return "in force";
    case Milestone::Migrated: return "migrated";
    case Milestone::Gone: return "gone";
    default: return "ready";
  }
}

std::set<StepId> weighted_steps(const Schedule& schedule) {
  const auto steps = std::views::keys(schedule.weights);
  return {steps.begin(), steps.end()};
}

class Scheduler {
 public:
  Scheduler(Run& run, const Schedule& schedule, Steps& steps)
      : run_(run),
        schedule_(schedule),
        steps_(steps),
        queue_(schedule.graph, schedule.objects, schedule.goals, weighted_steps(schedule)),
        timeline_(schedule.graph),
        news_(run.loop()) {}

  bool run() {
    const Run::End end = run_.bounded([this] { drive(); });
    collect();
    if (end == Run::End::TimedOut) time_out();
    while (!active_.empty()) stop(active_.begin()->first);
    for (const auto& [id, at] : timeline_.critical_path()) {
      if (step(id).object) run_.pass_stage(key_of_step(id), goal_of(step(id).milestone), at);
    }
    if (!run_.halted()) explain_stalls();
    for (RootCause& cause : causes_) run_.fail(std::move(cause.failure));
    // The last step may have ended just as time ran out.
    return end != Run::End::Halted && causes_.empty() && queue_.startable().empty();
  }

 private:
  struct Active final : StepContext {
    Active(Scheduler& owner, StepId step) : scheduler(owner), id(step), task(owner.run_.loop()) {}

    void waiting(Wait next) override {
      if (next.reason != wait.reason) end_wait();
      if (next.reason != wait.reason || next.troubled != wait.troubled)
        scheduler.run_.waiting(scheduler.key_of_step(id), next.reason, next.troubled);
      wait = std::move(next);
      is_stuck = false;
      awaited.clear();
      if (scheduler.writing_.erase(id) > 0) scheduler.news_.notify_all();
    }
    void blocked_by(std::vector<StepId> steps) override {
      awaited = std::move(steps);
      if (!awaited.empty()) {
        last_awaited = awaited;
        scheduler.awaiting_.insert(id);
      }
      scheduler.news_.notify_all();
    }
    void stuck(std::optional<Instant> when) override {
      is_stuck = true;
      evidence = when;
      scheduler.news_.notify_all();
    }
    void changed_something() override { scheduler.last_change_ = scheduler.run_.loop().now(); }
    std::vector<Blocker> blockers_of(StepId other) const override { return scheduler.blockers_of(other); }
    bool is_done(StepId other) const override {
      return scheduler.queue_.state(other) == StepQueue::State::Done;
    }
    void wait_until_done(const std::vector<StepId>& steps) override {
      scheduler.news_.wait([&] { return std::ranges::all_of(steps, [&](StepId s) { return is_done(s); }); });
    }

    void end_wait() {
      if (!wait.reason.empty()) scheduler.trace(Span::Kind::Wait, id, wait.reason, waiting_since);
      waiting_since = scheduler.run_.loop().now();
    }

    Scheduler& scheduler;
    StepId id;
    Instant started = scheduler.run_.loop().now(), waiting_since = started;
    Wait wait;
    bool is_stuck = false;
    std::optional<Instant> evidence;
    std::vector<StepId> awaited, last_awaited;
    TaskGroup task;
  };

  struct RootCause {
    Failure failure;
    std::set<ObjectId> listed;
    std::optional<Blocker> stalled;
  };

  const graph::Step& step(StepId id) const { return schedule_.graph.steps()[id]; }

  const ObjectKey& key_of_step(StepId id) const { return schedule_.objects[*step(id).object].key; }

  void trace(Span::Kind kind, StepId id, const std::string& detail, Instant start) {
    if (!run_.is_traced()) return;
    const Stage stage{key_of_step(id), std::string{goal_of(step(id).milestone)}};
    run_.trace(kind, to_string(stage), detail, start);
  }

  std::vector<Blocker> blockers_of(StepId goal) const {
    std::vector<Blocker> blockers;
    std::set<StepId> seen{goal};
    for (std::vector<StepId> open{goal}; !open.empty();) {
      const StepId id = open.back();
      open.pop_back();
      const auto found = active_.find(id);
      const Active* active = found != active_.end() ? found->second.get() : nullptr;
      std::vector<StepId> needs = active != nullptr ? active->awaited : std::vector<StepId>{};
      for (const graph::Edge& edge : step(id).edges) {
        if (!edge.yields) needs.push_back(edge.needs);
      }
      std::erase_if(needs, [&](StepId other) { return queue_.state(other) == StepQueue::State::Done; });
      if (needs.empty()) blockers.push_back({id, active != nullptr ? active->wait : Wait{}});
      for (const StepId other : needs) {
        if (seen.insert(other).second) open.push_back(other);
      }
    }
    return blockers;
  }

  // Writes that there is no room for stay in the queue, where a more urgent one can overtake them.
  StepQueue::Room room() const {
    if (writing_.size() >= run_.api().width()) return StepQueue::Room::NoWrite;
    std::size_t weight = 0;
    for (const StepId id : writing_) weight += schedule_.weights.contains(id) ? schedule_.weights.at(id) : 0;
    return weight < schedule_.weight_budget ? StepQueue::Room::AnyWrite : StepQueue::Room::LightWrite;
  }

  void drive() {
    for (;;) {
      collect();
      while (const auto id = queue_.start_next(room())) start(*id);
      if (active_.empty()) return;
      if (fail_those_blocked_by_failures() || (schedule_.fail_fast && give_up_if_hopeless())) continue;
      if (ended_.empty()) news_.wait();
    }
  }

  void start(StepId id) {
    if (step(id).milestone == Milestone::Barrier) {
      queue_.finish(id);
      timeline_.record({id, run_.loop().now()});
      return news_.notify_all();
    }
    if (is_write(step(id))) writing_.insert(id);
    Active& active = *(active_[id] = std::make_unique<Active>(*this, id));
    active.task.spawn([this, id, &active] {
      StepResult result = steps_.perform(id, active);
      if (!result && result.error().aborts) return run_.abort(std::move(result.error().diagnostic));
      if (!active.wait.reason.empty()) active.changed_something();
      ended_.emplace_back(id, std::move(result));
      news_.notify_all();
    });
  }

  void stop(StepId id) {
    writing_.erase(id);
    awaiting_.erase(id);
    const auto stopped = active_.extract(id);  // Out of the map first: ending its task lets others run.
    if (!stopped) return;
    Active& active = *stopped.mapped();
    timeline_.record({id, run_.loop().now()}, active.last_awaited);
    active.end_wait();
    trace(Span::Kind::Step, id, "", active.started);
  }

  void collect() {
    if (!ended_.empty()) news_.notify_all();
    for (; !ended_.empty(); ended_.pop_front()) {
      auto& [id, result] = ended_.front();
      if (queue_.state(id) != StepQueue::State::Started) continue;
      stop(id);
      if (!result) {
        fail(id, std::move(result.error()));
        continue;
      }
      queue_.finish(id);
      if (const ObjectId object = *step(id).object; queue_.is_settled(object)) {
        steps_.settled(object);
        run_.settle(schedule_.objects[object].key);
      }
    }
  }

  // Returns the index of its root cause.
  std::size_t fail(StepId id, StepFailure failure) {
    const std::size_t index = failure.cause.empty()
                                  ? causes_.size()
                                  : index_of_cause_.try_emplace(failure.cause, causes_.size()).first->second;
    if (const ObjectId object = *step(id).object; index == causes_.size()) {
      run_.emit(event::Failed{schedule_.objects[object].key, failure.diagnostic.message});
      failure.diagnostic.where = schedule_.objects[object].where;
      causes_.push_back({{std::move(failure.diagnostic), schedule_.objects[object].key}, {object}});
    }
    block(id, index);
    return index;
  }

  void block(StepId id, std::size_t index) {
    RootCause& cause = causes_[index];
    for (const StepId blocked : queue_.fail(id)) {
      blamed_on_.emplace(blocked, index);
      const auto object = step(blocked).object;
      if (object && cause.listed.insert(*object).second)
        cause.failure.blocked.push_back(schedule_.objects[*object].key);
    }
    stop(id);
  }

  bool fail_those_blocked_by_failures() {
    if (blamed_on_.empty()) return false;
    std::vector<std::pair<StepId, std::size_t>> blocked;
    for (const StepId id : awaiting_) {
      if (!active_.contains(id)) continue;
      const auto& active = active_.at(id);
      const auto failed =
          std::ranges::find_if(active->awaited, [&](StepId s) { return blamed_on_.contains(s); });
      if (failed != active->awaited.end()) blocked.emplace_back(id, blamed_on_.at(*failed));
    }
    for (const auto& [id, index] : blocked) {
      run_.emit(event::Failed{key_of_step(id), causes_[index].failure.diagnostic.message});
      block(id, index);
    }
    return !blocked.empty();
  }

  bool is_blocked(const Active& active) const {
    return !std::ranges::all_of(active.awaited, [&](StepId other) { return active.is_done(other); });
  }

  bool give_up_if_hopeless() {
    std::vector<StepId> hopeless;
    for (const auto& [id, active] : active_) {
      if (is_blocked(*active)) continue;
      if (!active->is_stuck || active->evidence < last_change_) return false;
      hopeless.push_back(id);
    }
    for (const StepId id : hopeless) stall(id, active_.at(id)->wait, false);
    return !hopeless.empty();
  }

  void stall(StepId id, Wait wait, bool timed_out) {
    const std::string& reason = wait.reason;
    const graph::Step& stalled = step(id);
    const std::string what =
        format("{} to be {}", to_string(schedule_.objects[*stalled.object].key), goal_of(stalled.milestone));
    Diagnostic diagnostic =
        timed_out
            ? Diagnostic{.code = "timeout",
                         .message = format("timed out after {} waiting for {}",
                                           format_duration(run_.timeout()), what),
                         .help = wait.troubled ? "mend what it is waiting for, and run the same command again"
                                               : "if it only needs more time, raise --timeout"}
            : Diagnostic{.code = "stuck",
                         .message = "gave up waiting for " + what,
                         .help = "if it may yet recover by itself, pass --fail-fast=false"};
    const auto& outage = run_.api().outage();
    if (timed_out && outage && reason.empty())
      diagnostic.help = "run the same command again once the server answers";
    diagnostic.notes = {!reason.empty() ? reason
                        : outage        ? outage->message
                                        : "the server has not got to it yet"};
    // A wait for health is the object's own; any other reason that objects share is one cause.
    std::string cause =
        stalled.milestone == Milestone::Ready && !reason.empty() ? "" : diagnostic.notes.front();
    RootCause& root = causes_[fail(id, {std::move(diagnostic), std::move(cause)})];
    if (!root.stalled) root.stalled = {id, std::move(wait)};
  }

  void time_out() {
    // Nothing may move on while the blame is shared out.
    for (const auto& [id, active] : active_) active->task.cancel_and_join();
    collect();
    for (const bool spare_blocked : {true, false}) {
      std::vector<StepId> late;
      for (const auto& [id, active] : active_) {
        if (!spare_blocked || !is_blocked(*active)) late.push_back(id);
      }
      for (const StepId id : late) stall(id, active_.at(id)->wait, true);
      while (fail_those_blocked_by_failures()) {
      }
    }
    for (const StepId id : queue_.startable()) {
      if (step(id).object) stall(id, {}, true);
    }
    if (causes_.empty() && !queue_.startable().empty()) {
      run_.fail(
          Diagnostic{.code = "timeout", .message = "timed out after " + format_duration(run_.timeout())});
    }
  }

  void explain_stalls() {
    std::vector<RootCause*> stalls;
    for (RootCause& cause : causes_) {
      if (cause.stalled && stalls.size() < kMostStallsExplained) stalls.push_back(&cause);
    }
    if (stalls.empty()) return;
    const Work explain_each = [&] {
      for_each_index(run_.loop(), stalls.size(), [&](std::size_t i) {
        steps_.explain_stall(stalls[i]->stalled->step, stalls[i]->stalled->wait,
                             stalls[i]->failure.diagnostic);
      });
    };
    std::optional<std::string> no_answer;
    run_.clean_up([&] {
      all_of(run_.loop(), {explain_each, [&] { no_answer = probe_server(run_.api()); }});
    });
    for (RootCause& cause : causes_) {
      if (no_answer && cause.stalled) blame_server(cause.failure.diagnostic, *no_answer);
    }
  }

  Run& run_;
  const Schedule& schedule_;
  Steps& steps_;
  StepQueue queue_;
  Timeline timeline_;

  Signal news_;
  std::optional<Instant> last_change_;
  std::set<StepId> writing_;
  std::deque<std::pair<StepId, StepResult>> ended_;
  std::vector<RootCause> causes_;
  std::map<std::string, std::size_t> index_of_cause_;
  std::set<StepId> awaiting_;  // The steps that may be awaiting others.
  std::map<StepId, std::size_t> blamed_on_;
  std::map<StepId, std::unique_ptr<Active>> active_;
};

}  // namespace

bool run_steps(Run& run, const Schedule& schedule, Steps& steps) {
  return Scheduler{run, schedule, steps}.run();
}

}  // namespace keelson::engine
