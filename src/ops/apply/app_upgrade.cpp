#include "ops/apply/app_upgrade.hpp"

#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/apply/apply.hpp"
#include "engine/apply/writer.hpp"
#include "engine/wait/deletion.hpp"
#include "engine/webhooks/suspension.hpp"
#include "manifest/kinds.hpp"
#include "manifest/namespaces.hpp"
#include "ops/apply/app_pruning.hpp"
#include "ops/apply/chart_notes.hpp"
#include "ops/apply/dry_apply.hpp"
#include "ops/apply/early_pruning.hpp"
#include "ops/apply/pruning.hpp"
#include "ops/apply/rollback_input.hpp"
#include "ops/components.hpp"
#include "ops/hooks.hpp"
#include "ops/test.hpp"

namespace keelson::ops {
namespace {

// For a run whose very purpose is to take objects away.
constexpr int kAnyNumber = std::numeric_limits<int>::max();

std::vector<SourceInfo> sources_of(const Preparation& prepared) {
  return app::continue_sources(prepared.record, prepared.provenance.sources,
                               engine::source_contents(prepared.plan, prepared.state));
}

}  // namespace

AppUpgrade::AppUpgrade(const Session& session, const ownership::AppId& app)
    : session_(session), run_(session.run), app_(run_, app, session.holder) {}

bool AppUpgrade::upgrade(Input input, const ApplyOptions& options, const std::string& description) {
  if (options.dry_run != DryRun::None)
    return dry_apply(session_, std::move(input), options, is_rolling_back_, reviewed_);
  for (;;) {
    auto prepared = prepare_apply(session_, {std::move(input.objects), input.provenance}, options, &app_,
                                  is_rolling_back_);
    if (!prepared) return false;
    const auto spared = check_plan_and_limit(run_, *prepared, &app_, options.max_prune, reviewed_);
    if (!spared) return false;
    const engine::ApplyPlan& plan = prepared->plan;
    engine::ApplyState& state = prepared->state;
    record_ = pending_record(*prepared, options, description);
    const bool lacks_manifests = record_.latest()->manifests == app::Blob{};
    if (plan.writes() || record_ != app_.stored() || options.rebuild_record ||
        !options.suspend_webhooks.empty()) {
      const Begun begun = begin(*prepared, *spared, lacks_manifests || options.rebuild_record);
      if (begun == Begun::Failed) return false;
      if (begun == Begun::Superseded) {
        input.objects = engine::bundle_of(plan);
        continue;
      }
    }
    has_installed_ = true;
    only_ = input.provenance.only;
    announce_components(run_, plan.objects, prepared->provenance.sources);
    bool succeeded = engine::apply(run_, plan, state,
                                   early_pruning_judge(run_, *prepared, record_, app_.store(), *spared));
    app::after_apply(record_, plan, state, prepared->provenance.sources);
    for (std::size_t id = 0; id < plan.objects.size(); ++id) {
      if (state.objects[id].action == Action::Created) created_.insert(state.object(plan, id).key);
    }
    if (succeeded && options.prune)
      succeeded = AppPruning{session_, app_, record_}.prune_retired(*prepared, remove_finalizers_, *spared);
    if (succeeded && options.test) succeeded = run_tests(session_, app_, record_, input.provenance.sources);
    if (succeeded && !is_rolling_back_) add_chart_notes(run_, *prepared);
    if (!succeeded) run_failure_hooks(plan);
    // A run on other components does not mend the revision in which one has failed.
    const bool leaves_failure = !only_.empty() && record_.latest()->state == app::RevisionState::Failed &&
                                std::ranges::any_of(record_.latest()->sources, [](const SourceInfo& source) {
                                  return source.state != SourceState::Deployed;
                                });
    conclude(succeeded && !leaves_failure);
    return succeeded;
  }
}

app::Record AppUpgrade::pending_record(const Preparation& prepared, const ApplyOptions& options,
                                       const std::string& description) {
  const engine::ApplyPlan& plan = prepared.plan;
  const std::string ordinary = prepared.record.revisions.empty() ? "install" : "upgrade";
  ApplyOptions settings = options;
  // They still hold for what the run leaves out.
  if (!plan.left_out.empty()) add_settings(prepared.record.latest()->settings, settings);
  app::Record record = app::before_apply(
      prepared.record, plan,
      {.time = format_time(run_.loop().wall_time()),
       .description = description.empty() ? ordinary : description,
       .content = engine::content_of(plan, prepared.state),
       .objects =
           plan.objects.size() + static_cast<std::size_t>(std::ranges::count_if(
                                     plan.left_out, [](const Object& object) { return !hook_of(object); })),
       .settings = {settings.ignore_fields, settings.wait_for, settings.expect_crds},
       .sources = sources_of(prepared),
       .environment = prepared.provenance.environment});
  // A namespace that was made only to hold the record goes with the app all the same.
  const ObjectKey app_namespace = kinds::kNamespace.key("", app_.id().ns);
  const Json& live = prepared.app_namespace.object;
  if (prepared.app_namespace.is_absent() || is_terminating(live) || ownership::belongs_to(live, app_.id())) {
    if (record.inventory.try_emplace(app_namespace).second) record.retired.insert(app_namespace);
  }
  return record;
}

AppUpgrade::Begun AppUpgrade::begin(Preparation& prepared, const std::set<ObjectKey>& spared,
                                    bool stores_manifests) {
  const engine::ApplyPlan& plan = prepared.plan;
  app_.blocking_webhooks().suspend_webhooks = plan.policy.suspend_webhooks;
  app_.blocking_webhooks().judge = [this, spared, policy = plan.policy](const Json& live) -> safety::Verdict {
    if (policy.prune && record_.retired.contains(key_of(live)) && !spared.contains(key_of(live)))
      return engine::may_prune_early(live, policy.permissions);
    return safety::Objection{key_of(live), "this run does not prune it"};
  };
  Result<app::Saved> saved = app::Saved::Superseded;
  const bool finished = run_.stage("locking app " + to_string(app_.id()), [&]() -> Result<> {
    std::string manifests;
    Result<> locked;
    const Work lock = [&] {
      locked = make_app_namespace(prepared);
      if (locked) locked = app_.acquire_lock();
    };
    const Work compress = [&] {
      run_.loop().sleep(1ms);  // So that the first request is on its way.
      if (!stores_manifests) return;
      const bool is_whole = plan.not_due.empty() && plan.left_out.empty();
      Objects all = is_whole ? Objects{} : engine::bundle_of(plan);
      all.insert(all.end(), plan.left_out.begin(), plan.left_out.end());
      manifests = app::encode_manifests(is_whole ? plan.objects : all, prepared.provenance.sources);
    };
    all_of(run_.loop(), {lock, compress});
    // A delete that we waited for has taken the namespace along.
    if (!locked)
      return app_.lock().namespace_is_gone() && !prepared.app_namespace.error ? Result<>{} : locked;
    if (stores_manifests) {
      const auto blob = app_.store().put(manifests);
      if (!blob) return blob.error();
      record_.revisions.back().manifests = *blob;
      record_.revisions.back().sources = sources_of(prepared);
    }
    saved = app_.save(record_);
    if (!saved) return saved.error();
    return {};
  });
  if (!finished) return Begun::Failed;
  return saved == app::Saved::Yes ? Begun::Yes : Begun::Superseded;
}

Result<> AppUpgrade::make_app_namespace(Preparation& prepared) {
  const ObjectKey key = kinds::kNamespace.key("", app_.id().ns);
  const auto target = cluster::target_of(cluster::resources::kNamespaces, key);
  if (is_terminating(prepared.app_namespace.object)) {
    run_.note({.severity = Severity::Note,
               .code = "namespace-terminating",
               .message = format("waiting until the old namespace {} is gone", app_.id().ns)});
    cluster::Tracker tracker{run_.api()};
    const auto gone =
        engine::until_gone(tracker, target, prepared.app_namespace.object, [](const std::string&) {});
    if (!gone) return explain(gone.error(), "watch " + to_string(key));
  } else if (!prepared.app_namespace.is_absent()) {
    return {};
  }
  const engine::ApplyPlan& plan = prepared.plan;
  const auto in_bundle = std::ranges::find(plan.objects, key, &Object::key);
  Json manifest = bare_namespace(key.name);
  if (in_bundle != plan.objects.end()) manifest = in_bundle->body;
  const Json body = engine::body_to_send(std::move(manifest), {}, Json(), plan.policy);
  for (const auto on_webhook_down = app_.on_webhook_down();;) {
    auto written = run_.api().patch(target, cluster::Patch::Apply, body,
                                    {.manager = app_.id().manager(), .force = true});
    if (failed_with(written, cluster::Fault::WebhookDown)) {
      if (auto cleared = on_webhook_down(written.error()); !cleared) return cleared;
      continue;
    }
    if (!written) return explain(written.error(), "create " + to_string(key));
    // An earlier attempt may have created it, and lost its reply.
    const bool is_new = written->created || engine::is_only_ours(written->object, app_.id().manager());
    const Action action = is_new ? Action::Created : Action::Configured;
    if (in_bundle == plan.objects.end()) {
      run_.act(key, action);
    } else {
      engine::ObjectState& current =
          prepared.state.objects[static_cast<std::size_t>(in_bundle - plan.objects.begin())];
      current.action = action;
      current.live = {std::move(written->object), cluster::Detail::Whole};
    }
    return {};
  }
}

void AppUpgrade::run_failure_hooks(const engine::ApplyPlan& plan) {
  HookRun hooks = failure_hooks(plan);
  if (hooks.empty() || run_.halted() || !app_.lock().is_held()) return;
  run_.restart_clock();
  if (run_.stage("updating the app's record", [&] { return hooks.enter_in(record_, app_); })) {
    hooks.run(session_, app_.id().ns, app_.id());
  }
}

void AppUpgrade::conclude(bool succeeded) {
  app::conclude_revision(record_, succeeded);
  run_.outcome().revision = record_.latest()->number;
  if (record_ == app_.stored() && !app_.lock().is_held()) return;
  auto saved = run_.clean_up("update the app's record", [&] { return without_value(app_.commit(record_)); });
  if (saved) return;
  // The record that was stored beforehand is safe to go on from.
  if (!succeeded)
    return run_.note(
        as_warning(saved.error(), "the record does not say yet that this run failed; the next run mends it"));
  saved.error().help = "the objects are in place; run the same command again to record that";
  run_.fail(saved.error());
}

bool AppUpgrade::roll_back(std::optional<int> number, ApplyOptions options) {
  Result<RollbackInput> rollback;
  is_rolling_back_ = true;
  return run_.stage("reading the app's record", [&] {
    return without_value(rollback = read_rollback_input(app_.store(), number, options));
  }) && upgrade(std::move(rollback->input), options, rollback->description);
}

bool AppUpgrade::follow(const ReviewedRun& reviewed, Input input, const ApplyOptions& options) {
  reviewed_ = &reviewed;
  is_rolling_back_ = !reviewed.rollback.empty();
  const bool succeeded = upgrade(std::move(input), options, reviewed.rollback);
  reviewed_ = nullptr;
  return succeeded;
}

bool AppUpgrade::remove_components(const DeleteOptions& options) {
  const auto check = [&]() -> Result<> {
    if (auto loaded = app_.load(); !loaded) return loaded;
    if (!app_.stored() || app_.stored()->latest() == nullptr) return no_such_app(app_.id());
    return check_can_leave(*app_.stored(), options.only);
  };
  remove_finalizers_ = options.remove_finalizers;
  return run_.stage("reading the app's record", check) &&
         upgrade({{}, {.only = options.only}},
                 {.app = options.app,
                  .no_hooks = options.no_hooks,
                  .dry_run = options.dry_run ? DryRun::Client : DryRun::None,
                  .overrides = options.overrides,
                  .max_prune = kAnyNumber},
                 "removal of " + join(options.only, ", "));
}

void AppUpgrade::roll_back_on_failure(const ApplyOptions& options) {
  if (!has_installed_ || run_.halted() || record_.latest()->state == app::RevisionState::Deployed) return;
  run_.restart_clock();
  const auto tell = [&](std::string message) {
    run_.note({.severity = Severity::Note, .code = "rolling-back", .message = std::move(message)});
  };
  if (const app::Revision* fallback = record_.fallback()) {
    const int number = fallback->number;
    tell(format("the upgrade has failed; rolling back to revision {}", number));
    // The run's guards hold for its undoing too. A loss of data that was accepted for it does not.
    ApplyOptions cautious = options;
    cautious.rollback_on_failure = cautious.rebuild_record = cautious.skip_missing = cautious.test = false;
    cautious.overrides = {};
    cautious.max_prune = kAnyNumber;
    cautious.only = only_;
    cautious.wait_for = cautious.expect_crds = cautious.accept_data_loss = cautious.suspend_webhooks = {};
    if (roll_back(number, cautious)) tell(format("revision {} is back in place", number));
    return;
  }

  tell("the first install has failed; removing what it created");
  undo_first_install();
}

// What was there before this run is not ours to undo.
void AppUpgrade::undo_first_install() {
  safety::RemovalRequest request =
      removal_request(safety::Act::Prune, {.app = app_.id(), .rolls_back = true}, created_, record_);
  request.keys.erase(kinds::kNamespace.key("", app_.id().ns));
  for (const auto& [key, entry] : record_.inventory) {
    if (!request.keys.contains(key) && !entry.uid.empty()) request.staying.insert(key);
  }
  std::set<std::string> undone;
  for (const auto& [key, entry] : record_.inventory) {
    if (request.keys.contains(key)) undone.insert(entry.component);
  }
  AppPruning{session_, app_, record_}.prune(request);
  for (SourceInfo& source : record_.revisions.back().sources) {
    if (undone.contains(source.name)) source.state = SourceState::Installing;
  }
  conclude(false);
}

void AppUpgrade::unlock() {
  if (!app_.lock().is_held()) return;
  app_.unlock();
  if (app_.blocking_webhooks().suspend_webhooks.empty()) return;
  // Those that were suspended for the record's sake, before or after the install.
  auto restored = run_.clean_up("restore the suspended webhooks", [this] {
    return engine::restore_all_webhooks(run_.api(), app_.id().manager());
  });
  if (restored) return;
  restored.error().help = "run the same command again";
  run_.fail(restored.error());
}

}  // namespace keelson::ops
