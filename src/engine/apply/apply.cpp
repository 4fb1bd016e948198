#include "engine/apply/apply.hpp"

#include <algorithm>
#include <utility>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "cluster/served_kinds.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/apply/writer.hpp"
#include "engine/crd/migration.hpp"
#include "engine/crd/upgrade_check.hpp"
#include "engine/gate/content_scan.hpp"
#include "engine/hooks/hooks.hpp"
#include "engine/hooks/post_hooks.hpp"
#include "engine/wait/deletion.hpp"
#include "engine/wait/diagnosis.hpp"
#include "engine/wait/readiness.hpp"
#include "engine/webhooks/suspension.hpp"
#include "graph/missing_kinds.hpp"
#include "graph/stages.hpp"
#include "manifest/kinds.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::engine {
namespace {

// How long a workload that only might define a kind gets to do so, once it is ready.
constexpr Duration kGuessedProducerGets = 2min;

// A server establishes CRDs one at a time, in the order in which they are stored. Large ones sent together
// would all be stored late, and in any order.
constexpr std::size_t kCrdBytesAtOnce = std::size_t{256} * 1024;

class ApplySteps final : public Steps {
 public:
  explicit ApplySteps(ApplyContext& apply)
      : apply_(apply), run_(apply.run), plan_(apply.plan), state_(apply.state) {
    for (const graph::AwaitedKind& awaited : plan_.order.awaited_kinds) {
      for (const ObjectId instance : awaited.instances) awaited_[instance] = &awaited;
    }
  }

  // Adds the steps that only the cluster's state calls for.
  Schedule schedule() {
    Schedule schedule{.graph = graph_,
                      .objects = plan_.objects,
                      .fail_fast = plan_.policy.fail_fast,
                      .weight_budget = kCrdBytesAtOnce};
    std::vector<StepId>& goals = schedule.goals;
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const ObjectPlan& planned = plan_.object_plans[id];
      const Milestone ordinary = plan_.policy.wait ? Milestone::Ready : Milestone::Applied;
      goals.push_back(graph_.step(id, plan_.is_hook(id)
                                          ? graph::milestone_that_ends(plan_.objects[id], plan_.positions[id])
                                          : ordinary));
      if (plan_.objects[id].key != kinds::kCrd) continue;
      if (planned.writes()) schedule.weights[graph_.step(id, Milestone::Applied)] = planned.bytes;
      if (plan_.policy.wait) {
        goals.push_back(graph_.step(id, Milestone::Discoverable));
        graph_.add_edge(goals.back(), {graph_.step(id, Milestone::Ready), "lifecycle", "it comes first"});
      }
      if (planned.mode == ApplyMode::Migrate) goals.push_back(add_migration(graph_, id));
    }
    for (const graph::AwaitedKind& awaited : plan_.order.awaited_kinds) {
      for (const StepId producer : ready_steps(awaited.producers)) goals.push_back(producer);
    }
    return schedule;
  }

  StepResult perform(StepId step, StepContext& context) override {
    const ObjectId id = *graph_.steps()[step].object;
    post_hooks_.until_due(step, context);
    StepResult result = reach(step, id, context);
    if (!result && can_be_skipped(id)) explain_hook(result.error().diagnostic);
    return result;
  }

  StepResult reach(StepId step, ObjectId id, StepContext& context) {
    switch (graph_.steps()[step].milestone) {
      case Milestone::Applied: return apply(id, context);
      case Milestone::Ready: return until_ready(apply_, webhooks_, id, context);
      case Milestone::Migrated: return migrate(id, context);
      case Milestone::Discoverable: until_discoverable(id, context); break;
      case Milestone::Answering: webhooks_.until_answering(id, context); break;
      default: break;
    }
    return {};
  }

  void settled(ObjectId id) override { state_.objects[id].is_settled = true; }

  void explain_stall(StepId step, const Wait& wait, Diagnostic& stall) override {
    const ObjectId id = *graph_.steps()[step].object;
    const Json& live = state_.objects[id].live.object;
    if (can_be_skipped(id)) explain_hook(stall);
    if (graph_.steps()[step].milestone == Milestone::Ready) return diagnose(run_, live, stall);
    if (is_terminating(live) || (plan_.is_hook(id) && !live.is_null()))
      explain_terminating(run_.api(), apply_.target(id), stall);
    if (wait.webhook.failed) stall.help = webhooks_.advice_on(wait.webhook);
  }

 private:
  bool can_be_skipped(ObjectId id) const { return plan_.is_hook(id) && plan_.operation != Operation::Test; }

  std::vector<StepId> ready_steps(const std::vector<ObjectId>& objects) const {
    std::vector<StepId> steps;
    steps.reserve(objects.size());
    for (const ObjectId id : objects) steps.push_back(*graph_.find(id, Milestone::Ready));
    return steps;
  }

  StepResult apply(ObjectId id, StepContext& context) {
    const Object& object = plan_.objects[id];
    const ObjectPlan& planned = plan_.object_plans[id];
    ObjectState& current = state_.objects[id];
    if (planned.mode == ApplyMode::Await) return until_created_by_another(id, context);
    if (!planned.writes()) {
      run_.act(object.key, Action::Unchanged,
               planned.mode == ApplyMode::AlreadyRan ? "it has already run" : "");
      return {};
    }
    const std::string recorded_uid = std::exchange(current.entry, {}).uid;
    if (awaited_.contains(id) && state_.catalog.find(object.key.group_kind(), object.version) == nullptr) {
      if (auto served = until_kind_is_served(id, context); !served) return served;
    }
    if (!state_.catalog.find(object)->namespaced && !object.key.ns.empty())
      state_.cluster_scoped.emplace(id, object).first->second.set_namespace("");
    if (plan_.is_hook(id)) {
      if (auto cleared = clear_for_hook(apply_, id, context); !cleared) return cleared;
    }
    if (planned.mode == ApplyMode::KeepLive) return share_crd(id, context);
    if (is_webhook_configuration(object.key) &&
        is_suspended(make_object(current.live.object), plan_.policy)) {
      if (auto restored = restore_webhooks(run_.api(), object.key, plan_.policy.manager); !restored) {
        return StepFailure{restored.error()};
      }
      current.live = cluster::look_at(run_.api(), apply_.target(id), cluster::Detail::Whole);
    }
    if (auto harmless = judge_instances_again(id); !harmless) return harmless;
    const bool migrates = planned.mode == ApplyMode::Migrate;
    if (migrates) transitional_[id] = transitional_crd(object.body, current.live.object);
    const auto action = writer_.write(id, migrates ? transitional_[id] : apply_.object(id).body, context);
    if (!action) return action.error();
    // A server that lags behind its peers may have told the preflight that the object was absent.
    const bool was_there = *action == Action::Created && uid_of(current.live.object) == recorded_uid;
    current.action = was_there ? Action::Configured : *action;
    if (!migrates) conclude(id, *current.action);
    return {};
  }

  // The run may have waited for its lock, a hook or a wave since the preflight.
  StepResult judge_instances_again(ObjectId id) {
    const auto& judged_at = plan_.object_plans[id].instances_judged_at;
    if (!judged_at || run_.loop().now() - *judged_at < kEvidenceLasts) return {};
    ObjectState& current = state_.objects[id];
    const CrdVerdict verdict = judge_crd_upgrade(run_.api(), plan_.objects[id], current.live.object,
                                                 plan_.objects, crd_policy_of(plan_));
    const auto error = std::ranges::find_if(verdict.diagnostics, is_error);
    if (error != verdict.diagnostics.end()) return StepFailure{*error};
    current.loses = verdict.loses;
    return {};
  }

  StepResult until_created_by_another(ObjectId id, StepContext& context) {
    const Object& object = plan_.objects[id];
    if (state_.catalog.find(object) == nullptr) {
      if (auto served = until_kind_is_served(id, context); !served) return served;
    }
    const auto exists = [&](cluster::Change change, const Json& live) {
      if (change == cluster::Change::Deleted) context.waiting({"someone else is to create it"});
      state_.objects[id].live = {live, cluster::Detail::Whole};
      return change == cluster::Change::Present;
    };
    const auto seen = apply_.tracker.until(apply_.target(id), Json(), exists);
    if (!seen) return explain_refusal(object.key, seen.error(), "watch");
    run_.act(object.key, Action::Skipped, "someone else has created it");
    return {};
  }

  void conclude(ObjectId id, Action action, std::string detail = {}) {
    const ObjectPlan& planned = plan_.object_plans[id];
    ObjectState& current = state_.objects[id];
    Json& live = current.live.object;
    current.entry = {state_.hash(plan_, id),
                     ownership::fingerprint(live, plan_.policy.manager, planned.external),
                     std::string{uid_of(live)}};
    cluster::slim_down(live);
    run_.act(apply_.object(id).key, action, std::move(detail), current.loses);
  }

  // A named app still becomes an owner of the newer CRD, so that it stays as long as the app needs it.
  StepResult share_crd(ObjectId id, StepContext& context) {
    const Object& crd = plan_.objects[id];
    // If fields of it are ours already, an apply that left them out would remove them.
    if (!plan_.policy.label.empty() && !is_applied_by(state_.objects[id].live.object, plan_.policy.manager)) {
      Json stake = JsonObject{{"apiVersion", crd.api_version()}, {"kind", crd.key.kind}};
      make_at(stake, "metadata.name") = crd.key.name;
      if (const auto action = writer_.write(id, stake, context); !action) return action.error();
    }
    conclude(id, Action::Kept, "the cluster has a newer one");
    return {};
  }

  StepResult migrate(ObjectId id, StepContext& context) {
    const Object& crd = plan_.objects[id];
    std::vector<std::string> retiring = schema::version_names(transitional_.at(id));
    std::erase_if(retiring, [kept = schema::version_names(crd.body)](const std::string& name) {
      return includes(kept, name);
    });
    context.waiting({"its instances are moving to the new storage version"});
    const Observer observer = [this](const Event& event) { run_.emit(event); };
    if (auto moved = migrate_instances(run_.api(), crd.key.name, retiring, observer); !moved) {
      return StepFailure{moved.error()};
    }
    state_.objects[id].live = cluster::LiveObject::not_looked_at();
    if (const auto action = writer_.write(id, crd.body, context); !action) return action.error();
    if (auto mended = mend_ownership(run_.api(), crd.key.name, retiring); !mended)
      return StepFailure{mended.error()};
    conclude(id, Action::Configured, "its instances were migrated");
    return {};
  }

  void until_discoverable(ObjectId id, StepContext& context) {
    const GroupKind kind = kind_defined_by(plan_.objects[id].body);
    std::vector<std::string> versions = state_.catalog.versions_of(kind);
    // A newer CRD that was kept may have dropped some.
    if (plan_.object_plans[id].mode == ApplyMode::KeepLive) {
      std::erase_if(versions,
                    [&](const auto& name) { return !schema::serves(state_.objects[id].live.object, name); });
    }
    const auto has_every_version = [&](const Catalog& served) {
      return std::ranges::all_of(
          versions, [&](const std::string& version) { return served.find(kind, version) != nullptr; });
    };
    if (state_.objects[id].action != Action::Created && has_every_version(plan_.served)) return;
    context.waiting({"its kind is not in discovery yet"});
    served_.until(has_every_version);
  }

  // One that had no status yet has passed for ready. It may never return.
  StepFailure until_one_fails(const std::vector<ObjectId>& producers) {
    StepFailure failure;
    Latch has_failed{run_.loop()};
    TaskGroup watches{run_.loop()};
    for (const ObjectId producer : producers) {
      const Object& object = plan_.objects[producer];
      if (graph::kinds_declared_by(object).empty() || state_.catalog.find(object) == nullptr) continue;
      watches.spawn([&, producer] {
        const auto fails = [&](cluster::Change, const Json& live) {
          const health::Health verdict = live.is_null() ? health::Health{} : health::assess(live);
          if (verdict.state != health::State::Failed) return false;
          const std::string name = to_string(plan_.objects[producer].key);
          failure = {{.code = "unhealthy",
                      .message = name + " has failed, so it defines no kind",
                      .notes = {verdict.reason}},
                     name};
          has_failed.set();
          return true;
        };
        std::ignore = apply_.tracker.until(apply_.target(producer), Json(), fails);
      });
    }
    has_failed.wait();
    return failure;
  }

  StepResult until_kind_is_served(ObjectId id, StepContext& context) {
    const Object& object = plan_.objects[id];
    const graph::AwaitedKind& awaited = *awaited_.at(id);
    std::vector<std::string> producers;
    producers.reserve(awaited.producers.size());
    for (const ObjectId producer : awaited.producers)
      producers.push_back(to_string(plan_.objects[producer].key));
    const std::string reason = format("kind {} is not served yet", to_string(awaited.kind));
    context.waiting(
        {producers.empty() ? reason : format("{}; {} should define it", reason, some_of(producers))});
    context.blocked_by(ready_steps(awaited.producers));
    const Work appears = [&] {
      const Catalog& served = served_.until([&](const Catalog& now) { return now.find(object) != nullptr; });
      state_.catalog.add(*served.find(object));
    };
    if (!awaited.guessed) {
      StepFailure failure;
      return first_of(run_.loop(), {appears, [&] { failure = until_one_fails(awaited.producers); }}) == 0
                 ? StepResult{}
                 : failure;
    }
    const Work hope_ends = [&] {
      context.wait_until_done(ready_steps(awaited.producers));
      run_.loop().sleep(kGuessedProducerGets);
    };
    if (first_of(run_.loop(), {appears, hope_ends}) == 0) return {};
    return StepFailure{{.code = "kind-never-served",
                        .message = format("nothing has defined kind {}", to_string(awaited.kind)),
                        .notes = {format("{} might have, but has been ready for {}", some_of(producers),
                                         format_duration(kGuessedProducerGets))},
                        .help = format("add its CRD to the bundle, or pass --expect-crds {} to wait longer",
                                       awaited.kind.group)},
                       reason};
  }

  ApplyContext& apply_;
  Run& run_;
  const ApplyPlan& plan_;
  ApplyState& state_;
  graph::Graph graph_ = plan_.order.graph;
  cluster::ServedKinds served_{run_.api()};
  WebhookWaits webhooks_{apply_};
  Writer writer_{apply_, webhooks_};
  PostHooks post_hooks_{run_, plan_, graph_};
  std::map<ObjectId, const graph::AwaitedKind*> awaited_;
  std::map<ObjectId, Json> transitional_;
};

using Toggle = Result<> (*)(cluster::Api&, const ObjectKey&, const std::string&);

Result<> toggle_suspended(Run& run, const ApplyPlan& plan, Toggle toggle) {
  for (const Object& configuration : plan.webhook_configurations) {
    if (!is_suspended(configuration, plan.policy)) continue;
    if (auto done = toggle(run.api(), configuration.key, plan.policy.manager); !done) return done;
  }
  return {};
}

}  // namespace

bool apply(Run& run, const ApplyPlan& plan, ApplyState& state, Judge judge_pruning) {
  run.begin(plan.objects.size());
  ApplyContext context{run, plan, state, std::move(judge_pruning)};
  ApplySteps steps{context};
  const bool succeeded = run.stage("suspending webhooks", [&] {
    return toggle_suspended(run, plan, suspend_webhooks);
  }) && run_steps(run, steps.schedule(), steps);
  clean_up_hooks(context, succeeded);
  auto restored = run.clean_up("restore the suspended webhooks",
                               [&] { return toggle_suspended(run, plan, restore_webhooks); });
  if (!restored) {
    restored.error().help = "run the same command again";
    run.fail(restored.error());
  }
  return succeeded && restored.has_value();
}

}  // namespace keelson::engine
