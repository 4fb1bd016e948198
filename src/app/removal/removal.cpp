#include "app/removal/removal.hpp"

#include "app/record/membership.hpp"
#include "app/removal/last_look.hpp"
#include "base/text.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/gate/executor.hpp"
#include "engine/wait/deletion.hpp"
#include "engine/webhooks/backend.hpp"
#include "graph/removal_classes.hpp"
#include "manifest/kinds.hpp"
#include "ownership/fields.hpp"

namespace keelson::app {
namespace {

using engine::StepContext;
using engine::StepFailure;
using engine::StepResult;

Action action_of(const RemovalPlan& plan) {
  return plan.judge->request().act == safety::Act::Prune ? Action::Pruned : Action::Deleted;
}

void settle(engine::Run& run, const ObjectKey& key, Action action, std::string detail = {},
            std::string loses = {}) {
  run.act(key, action, std::move(detail), std::move(loses));
  run.settle(key);
}

// That something has left both the bundle and the cluster is no news.
std::vector<ObjectKey> absent_to_tell(const RemovalPlan& plan) {
  return plan.judge->request().act == safety::Act::Uninstall ? plan.absent : std::vector<ObjectKey>{};
}

void announce(engine::Run& run, std::size_t deletions, const std::vector<ObjectKey>& absent,
              const std::vector<safety::Objection>& kept) {
  if (const std::size_t count = deletions + absent.size() + kept.size(); count > 0) run.begin(count);
  for (const ObjectKey& key : absent) settle(run, key, Action::Absent);
  for (const safety::Objection& objection : kept) settle(run, objection.key, Action::Kept, objection.reason);
}

cluster::Target target_in(const RemovalPlan& plan, const ObjectKey& key) {
  return cluster::target_of(*plan.catalog.find(key.group_kind()), key);
}

enum class Released {
  Yes,
  No,         // A dead webhook is in the way. It stays listed, and without a record marks count for nothing.
  LastOwner,  // The apps that shared it have left meanwhile.
};

// Two apps that leave at once each see the other as an owner. The write is conditional, so only one lets go.
Result<Released> release(cluster::Api& api, const RemovalPlan& plan, const ObjectKey& key) {
  bool is_last_owner = false;
  const auto is_still_wanted = [&](const Json& live) {
    const safety::Verdict verdict = plan.judge->judge(live);
    is_last_owner = verdict || verdict.error().effect == safety::Objection::Effect::Keep;
    return !is_last_owner;
  };
  const auto disowned =
      disown(api, target_in(plan, key), *plan.judge->request().permissions.app, is_still_wanted);
  if (disowned) return is_last_owner ? Released::LastOwner : Released::Yes;
  if (disowned.error().fault == cluster::Fault::WebhookDown) return Released::No;
  return explain(disowned.error(), "let go of " + to_string(key));
}

std::set<ObjectKey> keys_to_delete(const RemovalPlan& plan) {
  std::set<ObjectKey> keys;
  for (const Object& object : plan.to_delete) keys.insert(object.key);
  for (const auto& [owner, children] : plan.children) {
    for (const Object& child : children) keys.insert(child.key);
  }
  return keys;
}

class RemovalSteps final : public engine::Steps {
 public:
  RemovalSteps(engine::Run& run, RemovalPlan& plan, const std::function<Result<>()>& leave_app_namespace,
               Removed& removed)
      : run_(run),
        api_(run.api()),
        plan_(plan),
        leave_app_namespace_(leave_app_namespace),
        removed_(removed),
        tracker_(api_, keys_to_delete(plan)),
        last_look_(run.loop(), plan) {
    for (const Object& object : plan.to_delete) {
      if (object.key == kinds::kService) services_.insert(object.key);
    }
  }

  StepResult perform(graph::StepId step, StepContext& context) override {
    const graph::ObjectId id = *plan_.graph.steps()[step].object;
    const Object& object = plan_.to_delete[id];
    if (object.key == kinds::kCrd || object.key == kinds::kNamespace) {
      if (auto swept = sweep_before_containers(); !swept) return StepFailure{swept.error(), "sweep"};
    }
    if (const auto objection = last_look_.objection_to(object)) return keep(object, *objection);
    if (id == plan_.app_namespace && leave_app_namespace_) {
      if (auto left = leave_app_namespace_(); !left) return StepFailure{left.error()};
    }
    const auto objection = remove(step, object, plan_.permits[id], plan_.reaches[id], context);
    if (!objection) return objection.error();
    if (*objection) return keep(object, **objection);
    // The garbage collector may not know a young kind yet, and the operator must still be there for these.
    StepResult result;
    const Objects& children = plan_.children[std::string{uid_of(object.body)}];
    for_each_index(run_.loop(), children.size(), [&](std::size_t i) {
      const auto verdict = plan_.judge->judge(children[i].body, safety::Reach::Dependent);
      if (!verdict) return;
      if (auto gone = remove(step, children[i], *verdict, safety::Reach::Dependent, context); !gone)
        result = gone.error();
    });
    if (!result) return result;
    removed_.no_longer_the_apps.insert(object.key);
    run_.act(object.key, action_of(plan_), {}, plan_.permits[id].loses);
    return {};
  }

  void explain_stall(graph::StepId step, const engine::Wait&, Diagnostic& stall) override {
    if (terminating_.contains(step)) engine::explain_terminating(api_, terminating_.at(step), stall);
  }

  // Removes what came back while it still could: callers that the app's Pods registered again, and the empty
  // shell that the aggregation controller can make of a deleted role.
  Result<> sweep() {
    Objects returned = registered_at_run_time(api_, services_);
    for_each_index(run_.loop(), plan_.to_delete.size(), [&](graph::ObjectId id) {
      const Object& role = plan_.to_delete[id];
      if (role.key != kinds::kClusterRole || at(role.body, "aggregationRule").is_null()) return;
      const Json live = api_.find(target_of(role)).value_or(nullptr);
      const auto is_aggregator = [](const Json& entry) {
        return text_at(entry, "manager") == "clusterrole-aggregation-controller";
      };
      if (!live.is_null() && std::ranges::all_of(managed_entries(live), is_aggregator)) {
        returned.push_back(make_object(live));
      }
    });
    for (const Object& object : returned) {
      const auto left = delete_registered(object);
      if (!left) return explain(left.error(), "delete " + to_string(object.key));
    }
    return {};
  }

 private:
  using Stays = std::optional<safety::Objection>;  // None if the object is gone.

  cluster::Target target_of(const Object& object) const { return target_in(plan_, object.key); }

  engine::Judge judge_as(safety::Reach reach) {
    return [this, reach](const Json& live) -> safety::Verdict {
      safety::Verdict verdict = plan_.judge->judge(live, reach);
      auto objection =
          verdict && reach == safety::Reach::Listed ? last_look_.objection_of_owners(live) : std::nullopt;
      if (objection) return std::move(*objection);
      return verdict;
    };
  }

  cluster::Reply<engine::Deletion> delete_registered(const Object& object) {
    return engine::delete_if_allowed(api_, target_of(object).resource, object.body,
                                     judge_as(safety::Reach::Registered));
  }

  // Something has changed since the plan was made.
  StepResult keep(const Object& object, const safety::Objection& objection) {
    last_look_.spare(object);
    if (objection.effect == safety::Objection::Effect::Release) {
      const auto released = release(api_, plan_, object.key);
      if (!released) return StepFailure{released.error()};
      if (released == Released::Yes) removed_.no_longer_the_apps.insert(object.key);
    }
    if (objection.effect == safety::Objection::Effect::Ignore) removed_.no_longer_the_apps.insert(object.key);
    run_.act(object.key, Action::Kept, objection.reason);
    return {};
  }

  // One sweep serves them all. A caller without a backend would keep a namespace from going.
  Result<> sweep_before_containers() {
    if (!std::exchange(is_sweeping_, true)) {
      swept_ = sweep();
      sweep_ended_.set();
    }
    sweep_ended_.wait();
    return swept_;
  }

  void remove_dead_callers() {
    const auto is_dead = [&](const ObjectKey& service) {
      return engine::state_of_backend(api_, service) == engine::BackendState::Dead;
    };
    for (const Object& caller : registered_at_run_time(api_, services_)) {
      if (std::ranges::none_of(engine::services_called_by(caller.body), is_dead)) continue;
      std::ignore = delete_registered(caller);
    }
  }

  // `object` is the step's own, or one that follows it.
  Result<Stays, StepFailure> remove(graph::StepId step, const Object& object, const safety::Permit& permit,
                                    safety::Reach reach, StepContext& context) {
    const Instant start = run_.loop().now();
    bool has_learnt = false;
    for (Backoff backoff{run_.loop(), 100ms, 1s};; backoff.pause()) {
      const auto gone = try_remove(step, object, permit, reach, context);
      if (gone) return *gone;
      const cluster::Error& error = gone.error();
      if (engine::is_fatal(error))
        return StepFailure{.diagnostic = explain(error, "delete " + to_string(object.key)), .aborts = true};
      if (object.key == kinds::kSecret && error.fault == cluster::Fault::Denied &&
          !std::exchange(has_learnt, true)) {
        run_.redactor().learn(api_.find(target_of(object)).value_or(nullptr));  // The refusal may quote it.
      }
      // It may be one that a stopping Pod has registered again.
      if (error.fault == cluster::Fault::WebhookDown && run_.loop().now() >= next_sweep_) {
        next_sweep_ = run_.loop().now() + 1s;
        remove_dead_callers();
      }
      // A webhook may refuse only for as long as something else exists.
      const auto grace =
          error.fault == cluster::Fault::Denied ? std::nullopt : engine::retry_window(error, {});
      if (grace && run_.loop().now() - start >= *grace) {
        return engine::explain_refusal(object.key, error, "delete");
      }
      context.waiting({error.message, run_.loop().now() - start > 10s});
      if (error.fault == cluster::Fault::Denied && run_.loop().now() > start + 5s)
        context.stuck(run_.loop().now() - 5s);
    }
  }

  cluster::Reply<Stays> try_remove(graph::StepId step, const Object& object, const safety::Permit& permit,
                                   safety::Reach reach, StepContext& context) {
    const graph::ObjectId id = *plan_.graph.steps()[step].object;
    const cluster::Target target = target_of(object);
    auto sent = engine::send_delete(api_, target.resource, permit, judge_as(reach));
    if (!sent) return sent.error();
    if (!sent->objection) context.changed_something();
    if (sent->left.is_null()) return sent->objection;
    terminating_.insert_or_assign(step, target);

    const std::string whose =
        &object == &plan_.to_delete[id] ? "" : format("it owned {}; ", to_string(object.key));
    const auto gone =
        engine::finish_delete(run_, tracker_, target.resource, permit, std::move(sent->left),
                              [&](const std::string& reason) { context.waiting({whose + reason}); });
    if (!gone) return gone.error();
    return Stays{};
  }

  engine::Run& run_;
  cluster::Api& api_;
  RemovalPlan& plan_;
  const std::function<Result<>()>& leave_app_namespace_;
  Removed& removed_;
  cluster::Tracker tracker_;
  LastLook last_look_;
  std::set<ObjectKey> services_;
  std::map<graph::StepId, cluster::Target> terminating_;
  Instant next_sweep_;
  bool is_sweeping_ = false;
  Latch sweep_ended_{run_.loop()};
  Result<> swept_;
};

// The order in which shared objects are let go of: each after those that could need it or be in it.
enum class Turn { Ordinary, Named, Container, AppNamespace };

// An app lets go of what it shares only when all else of it has gone. So whichever of two apps is last finds
// nothing of the other's that would keep the object, and then plans anew.
class Remover {
 public:
  Remover(engine::Run& run, RemovalPlan& plan, const AppNamespaceSteps& app_namespace)
      : run_(run), plan_(plan), app_namespace_(app_namespace) {}

  Removed run() && {
    for (std::vector<ObjectKey> absent = absent_to_tell(plan_); report_unreadable(run_, plan_);) {
      is_outdated_ = false;
      if (!run_.stage("letting go of objects", [this] { return release_all(std::nullopt); })) break;
      if (!is_outdated_) {
        // What is kept is not certain until the shared objects have been let go of.
        const bool shares = std::ranges::any_of(
            plan_.kept, [this](const safety::Objection& kept) { return turn_of(kept).has_value(); });
        announce(run_, plan_.to_delete.size(), std::exchange(absent, {}),
                 shares ? std::vector<safety::Objection>{} : plan_.kept);
        if (!delete_all() || !run_.stage("letting go of shared objects", [this] { return release_shared(); }))
          break;
        if (shares && !is_outdated_) announce(run_, 0, {}, plan_.kept);
      }
      removed_.succeeded = !is_outdated_;
      if (removed_.succeeded || !run_.stage("working out what is left", [this] { return plan_anew(); }))
        break;
    }
    return std::move(removed_);
  }

 private:
  // None unless the object is left to another app.
  std::optional<Turn> turn_of(const safety::Objection& kept) const {
    const ObjectKey& key = kept.key;
    if (!plan_.shared.contains(key) || kept.effect != safety::Objection::Effect::Release) return std::nullopt;
    if (key == kinds::kNamespace.key("", plan_.judge->request().permissions.app->ns))
      return Turn::AppNamespace;
    return graph::goes_last(key) ? Turn::Container : safety::can_be_used(key) ? Turn::Named : Turn::Ordinary;
  }

  Result<> release_all(std::optional<Turn> turn) {
    Result<> result;
    for_each_index(run_.loop(), plan_.kept.size(), [&](std::size_t i) {
      const safety::Objection& kept = plan_.kept[i];
      if (kept.effect == safety::Objection::Effect::Ignore) removed_.no_longer_the_apps.insert(kept.key);
      if (kept.effect != safety::Objection::Effect::Release || released_.contains(kept.key) ||
          turn_of(kept) != turn)
        return;
      if (turn == Turn::AppNamespace && app_namespace_.before_releasing) {
        if (result = app_namespace_.before_releasing(); !result) return;
      }
      const auto outcome = release(run_.api(), plan_, kept.key);
      if (!outcome) result = outcome.error();
      is_outdated_ = is_outdated_ || outcome == Released::LastOwner;
      if (outcome != Released::Yes) return;
      released_.emplace(kept.key, kept);
      removed_.no_longer_the_apps.insert(kept.key);
    });
    return result;
  }

  Result<> release_shared() {
    for (const Turn turn : {Turn::Ordinary, Turn::Named, Turn::Container, Turn::AppNamespace}) {
      if (auto released = release_all(turn); !released || is_outdated_) return released;
    }
    return {};
  }

  bool delete_all() {
    removed_.no_longer_the_apps.insert(plan_.absent.begin(), plan_.absent.end());
    std::vector<graph::StepId> goals;
    goals.reserve(plan_.to_delete.size());
    for (graph::ObjectId id = 0; id < plan_.to_delete.size(); ++id)
      goals.push_back(*plan_.graph.find(id, graph::Milestone::Gone));
    RemovalSteps steps{run_, plan_, app_namespace_.before_deleting, removed_};
    return engine::run_steps(run_, {plan_.graph, plan_.to_delete, goals}, steps) &&
           run_.stage("checking that nothing came back", [&] { return steps.sweep(); });
  }

  Result<> plan_anew() {
    plan_ = plan_removal(run_, plan_.catalog, safety::RemovalRequest{plan_.judge->request()});
    for (safety::Objection& kept : plan_.kept) {
      if (released_.contains(kept.key)) kept = released_.at(kept.key);
    }
    return {};
  }

  engine::Run& run_;
  RemovalPlan& plan_;
  const AppNamespaceSteps& app_namespace_;
  Removed removed_;
  std::map<ObjectKey, safety::Objection> released_;
  bool is_outdated_ = false;  // The app has turned out to be an object's last owner.
};

}  // namespace

Removed remove(engine::Run& run, RemovalPlan& plan, const AppNamespaceSteps& app_namespace) {
  return Remover{run, plan, app_namespace}.run();
}

void preview(engine::Run& run, const RemovalPlan& plan) {
  announce(run, plan.to_delete.size(), absent_to_tell(plan), plan.kept);
  for (const safety::Permit& permit : plan.permits)
    settle(run, permit.key, action_of(plan), {}, permit.loses);
}

}  // namespace keelson::app
