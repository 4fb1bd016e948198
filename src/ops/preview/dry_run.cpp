#include "ops/preview/dry_run.hpp"

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "check/instances.hpp"
#include "cluster/resources.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/apply/writer.hpp"
#include "engine/crd/migration.hpp"
#include "engine/dry_run/dry_write.hpp"
#include "engine/dry_run/inconclusive.hpp"
#include "engine/gate/executor.hpp"
#include "engine/hooks/hooks.hpp"
#include "graph/bundle.hpp"
#include "ownership/local_apply.hpp"
#include "safety/losses.hpp"
#include "schema/crd_versions.hpp"
#include "schema/validate.hpp"

namespace keelson::ops {
namespace {

using engine::ApplyMode;
using graph::ObjectId;

class DryRunner {
 public:
  DryRunner(engine::Run& run, const engine::ApplyPlan& plan, engine::ApplyState& state, DryRun judge)
      : run_(run),
        plan_(plan),
        state_(state),
        manager_(plan.policy.manager),
        judge_(judge),
        bundle_(plan.objects),
        live_webhooks_(plan.webhook_configurations),
        results_(plan.objects.size()) {}

  // CRDs first: what becomes of one decides who can judge its instances.
  std::vector<DryRunResult> run_all() && {
    for (const bool crds : {true, false}) {
      for_each_index(run_.loop(), plan_.objects.size(), [&](ObjectId id) {
        if ((plan_.objects[id].key == kinds::kCrd) == crds) dry_run(id);
      });
    }
    discount_hooks();
    return std::move(results_);
  }

 private:
  // Without a record, hooks run on every apply. That alone is no difference.
  void discount_hooks() {
    if (!plan_.policy.label.empty()) return;
    for (ObjectId id = 0; id < results_.size(); ++id) {
      if (!plan_.is_hook(id) && results_[id].change.action != Action::Unchanged) return;
    }
    for (ObjectId id = 0; id < results_.size(); ++id) {
      if (plan_.is_hook(id) && plan_.operation != Operation::Install)
        results_[id].after = results_[id].before;
    }
  }

  void dry_run(ObjectId id) {
    const Object& object = plan_.objects[id];
    const engine::ObjectPlan& planned = plan_.object_plans[id];
    DryRunResult& result = results_[id];
    Change& change = result.change;
    change = {object.key, object.version, object.where};
    if (planned.mode == ApplyMode::AlreadyRan) change.detail = "it has already run";
    if (planned.mode == ApplyMode::Await) {
      change.action = Action::Skipped;
      change.detail = "someone else is to create it";
    }
    if (!planned.writes()) return;
    if (planned.mode == ApplyMode::KeepLive) {
      change.action = Action::Kept;
      change.detail = "the cluster has a newer one";
      return;
    }
    look(id);
    change.action = result.before.is_null() ? Action::Created : Action::Configured;
    change.migrates = planned.mode == ApplyMode::Migrate;
    if (change.migrates) change.detail = "its instances would be migrated";
    if (plan_.is_hook(id)) change.detail = hook_detail(*plan_.positions[id].hook);
    change.loses = state_.objects[id].loses;
    if (plan_.is_hook(id) && !result.before.is_null()) judge_clearing(id);
    std::optional<std::string> inconclusive = why_not_ask_server(id);
    if (!inconclusive && !change.refused) inconclusive = ask_server(id);
    if (inconclusive) judge_locally(id, *inconclusive);
    result.after = ownership::without_added_fields(std::move(result.after), planned.unwanted);
    if ((change.loses.empty() || !planned.unwanted.empty()) && !change.refused && !result.after.is_null())
      change.loses = safety::loss_by_writing(result.before, result.after, manager_);
    if (planned.runs_again && change.action == Action::Configured) {
      change.action = Action::Replaced;
      change.detail = "it has failed, and would run again";
    }
    if (!change.refused && !change.migrates && change.action == Action::Configured && leaves_as_is(result))
      change.action = Action::Unchanged;
  }

  void judge_clearing(ObjectId id) {
    Change& change = results_[id].change;
    const safety::Verdict verdict = engine::may_clear_for_hook(run_.api(), plan_, id, results_[id].before);
    if (verdict) {
      change.action = Action::Created;
      change.loses = verdict->loses;
    } else if (verdict.error().effect == safety::Objection::Effect::Refuse) {
      change.refused = true;
      run_.fail(Failure{engine::explain_objection(verdict.error(), "for the hook of its name to run"),
                        change.object});
    }
  }

  bool is_made_anew(ObjectId id) const {
    return results_[id].change.action == Action::Created && !results_[id].before.is_null();
  }

  // Reads the whole object, unless the preflight has.
  void look(ObjectId id) {
    const Object& object = plan_.objects[id];
    cluster::LiveObject& live = state_.objects[id].live;
    const Resource* resource = plan_.served.find(object);
    if (resource == nullptr) resource = plan_.served.find(object.key.group_kind());
    if (resource != nullptr && !live.is_absent() && (live.error || live.detail != cluster::Detail::Whole))
      live = cluster::look_at(run_.api(), cluster::target_of(*resource, object.key), cluster::Detail::Whole);
    if (object.key == kinds::kSecret) run_.redactor().learn(live.object);
    if (!is_terminating(live.object)) results_[id].before = live.object;
  }

  // Why the server is not to be asked. The empty reason is that the user said so.
  std::optional<std::string> why_not_ask_server(ObjectId id) {
    const Object& object = plan_.objects[id];
    const cluster::LiveObject& live = state_.objects[id].live;
    if (live.error) {
      auto inconclusive = engine::why_inconclusive(*live.error, plan_, state_, id);
      if (!inconclusive) refuse(id, *live.error, "read");
      return inconclusive;
    }
    if (judge_ == DryRun::Client) return "";
    if (is_terminating(live.object)) return "an old one must go first";
    const auto crd = bundle_.crd_of(object.key.group_kind());
    if (plan_.served.find(object) == nullptr)
      return crd ? "its CRD is not installed yet" : "its kind is not served yet";
    if (crd && changes_schema(results_[*crd], object.version)) return "its CRD changes too";
    return std::nullopt;
  }

  static bool changes_schema(const DryRunResult& crd, std::string_view version) {
    return !crd.after.is_null() &&
           schema::schema_of(crd.before, version) != schema::schema_of(crd.after, version);
  }

  Json body_of(ObjectId id, Json manifest) const {
    return engine::body_to_send(std::move(manifest), plan_.object_plans[id], state_.objects[id].live.object,
                                plan_.policy);
  }

  // Gives the reason if the server cannot judge the object yet.
  std::optional<std::string> ask_server(ObjectId id) {
    const Object& object = plan_.objects[id];
    DryRunResult& result = results_[id];
    const bool migrates = result.change.migrates;
    const Json body =
        body_of(id, migrates ? engine::transitional_crd(object.body, result.before) : object.body);
    auto written = is_made_anew(id) ? engine::recreate_dry(run_, plan_, object, result.before, body)
                                    : engine::write_dry(run_, plan_, object, result.before, body);
    if (!written) return refuse_unless_inconclusive(id, written.error(), body);
    if (written->replacement && !*written->replacement) {
      refuse(id, engine::with_precise_blame(written->immutable, object.body, result.before), "apply",
             &written->replacement->error());
      return std::nullopt;
    }
    result.after = std::move(written->object);
    // Or what another writer has just done would pass for our change.
    if (!result.before.is_null() &&
        at(result.before, "metadata.resourceVersion") != at(result.after, "metadata.resourceVersion")) {
      state_.objects[id].live.detail = cluster::Detail::Metadata;
      look(id);
    }
    if (migrates) result.after = ownership::apply_locally(result.after, body_of(id, object.body), manager_);
    if (written->replacement) {
      result.change.loses = (*written->replacement)->loses;
      result.change.action = Action::Replaced;
      result.change.detail = "an immutable field changes";
    }
    return std::nullopt;
  }

  std::optional<std::string> refuse_unless_inconclusive(ObjectId id, cluster::Error error, const Json& body) {
    if (error.fault == cluster::Fault::NamespaceMissing) {
      const Resource& resource = *plan_.served.find(plan_.objects[id]);
      error = engine::invalid_anywhere(run_.api(), resource, body).value_or(error);
    }
    auto inconclusive = engine::why_inconclusive(error, plan_, state_, id);
    if (!inconclusive) refuse(id, error, "apply");
    return inconclusive;
  }

  void judge_locally(ObjectId id, const std::string& inconclusive) {
    const Object& object = plan_.objects[id];
    DryRunResult& result = results_[id];
    result.change.local = true;
    if (!inconclusive.empty())
      result.change.detail +=
          format("{}validated locally, as {}", result.change.detail.empty() ? "" : "; ", inconclusive);
    const Json body = body_of(id, object.body);
    const Json& crd = definition_of(object);
    if (!schema::serves(crd, object.version)) {
      result.after = ownership::apply_locally(result.before, body, manager_);
      return;
    }
    const schema::Validator& validator = validator_for(crd, object);
    // What the new schema prunes from the live object is not the manifest's fault.
    const Json live = result.before.is_null() ? Json() : validator.validate(result.before).stored;
    Object instance = object;
    instance.body = ownership::apply_locally(live, body, manager_);
    if (schema::has_status_subresource(crd, object.version)) erase_at(instance.body, "status");
    const bool is_mutated =
        check::has_mutating_webhook(bundle_, crd) || check::has_mutating_webhook(live_webhooks_, crd);
    for (Diagnostic& finding : check::judge_instance(instance, validator, is_mutated)) {
      if (finding.severity == Severity::Error) {
        result.change.refused = true;
        run_.fail(Failure{std::move(finding), object.key});
      } else {
        run_.note(std::move(finding));
      }
    }
    result.after = validator.validate(std::move(instance.body)).stored;
  }

  // The CRD that would be in force; null if there is none, or it may not be read.
  const Json& definition_of(const Object& object) {
    const GroupKind kind = object.key.group_kind();
    if (const auto own = bundle_.crd_of(kind)) {
      const engine::ObjectPlan& planned = plan_.object_plans[*own];
      return planned.mode == ApplyMode::KeepLive ? state_.objects[*own].live.object : bundle_[*own].body;
    }
    const auto [entry, is_new] = live_crds_.try_emplace(kind, run_.loop());
    auto& [is_read, crd] = entry->second;
    const Resource* resource = plan_.served.find(kind);
    if (is_new && resource != nullptr && !is_built_in_group(kind.group)) {
      const cluster::Target target{cluster::resources::kCrds, "", resource->plural + "." + resource->group};
      crd = run_.api().find(target).value_or(nullptr);
    }
    if (is_new) is_read.set();
    is_read.wait();
    return crd;
  }

  const schema::Validator& validator_for(const Json& crd, const Object& instance) {
    const std::pair key{instance.key.group_kind(), instance.version};
    if (!validators_.contains(key)) validators_.try_emplace(key, schema::schema_of(crd, instance.version));
    return validators_.at(key);
  }

  // Taking an object over counts as configuring it, though no value changes.
  bool leaves_as_is(const DryRunResult& result) const {
    const auto our_fields = [&](const Json& object) {
      return at(applied_entry(object, manager_), "fieldsV1");
    };
    // Locally there are no new managedFields to compare.
    if (result.change.local && !is_applied_by(result.before, manager_)) return false;
    return !ownership::upgrade_managed_fields(result.before, manager_) &&
           our_fields(result.before) == our_fields(result.after) &&
           ownership::substance_of(result.before) == ownership::substance_of(result.after);
  }

  void refuse(ObjectId id, const cluster::Error& error, std::string_view verb,
              const safety::Objection* objection = nullptr) {
    const Object& object = plan_.objects[id];
    results_[id].change.refused = true;
    if (engine::is_fatal(error))
      return run_.abort(explain(error, format("{} {}", verb, to_string(object.key))));
    engine::StepFailure refusal = engine::explain_refusal(object.key, error, verb);
    if (objection != nullptr) engine::add_objection(refusal.diagnostic, *objection);
    refusal.diagnostic.where = object.where;
    run_.fail(object.key, std::move(refusal.diagnostic), refusal.cause);
  }

  struct LiveCrd {
    explicit LiveCrd(Loop& loop) : is_read(loop) {}
    Latch is_read;
    Json crd;
  };

  engine::Run& run_;
  const engine::ApplyPlan& plan_;
  engine::ApplyState& state_;
  const std::string& manager_;
  DryRun judge_;
  graph::Bundle bundle_, live_webhooks_;
  std::vector<DryRunResult> results_;
  std::map<GroupKind, LiveCrd> live_crds_;
  std::map<std::pair<GroupKind, std::string>, schema::Validator> validators_;
};

}  // namespace

std::vector<DryRunResult> dry_run_objects(engine::Run& run, const engine::ApplyPlan& plan,
                                          engine::ApplyState& state, DryRun judge) {
  return DryRunner{run, plan, state, judge}.run_all();
}

std::string hook_detail(const Hook& hook) {
  return hook.delete_on_success ? "it runs as a hook, and is then deleted" : "it runs as a hook";
}

}  // namespace keelson::ops
