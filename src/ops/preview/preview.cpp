#include "ops/preview/preview.hpp"

#include <utility>

#include "base/errors.hpp"
#include "engine/apply/writer.hpp"
#include "manifest/kinds.hpp"
#include "manifest/namespaces.hpp"
#include "ops/apply/preparation.hpp"
#include "ops/apply/prune_limits.hpp"
#include "ops/apply/pruning.hpp"
#include "ops/components.hpp"
#include "ops/hooks.hpp"

namespace keelson::ops {
namespace {

void add_prunes(Effects& effects) {
  for (graph::ObjectId id = 0; id < effects.removal.to_delete.size(); ++id) {
    const Object& object = effects.removal.to_delete[id];
    effects.results.push_back({{.object = object.key,
                                .version = object.version,
                                .action = Action::Pruned,
                                .loses = effects.removal.permits[id].loses}});
  }
  for (const safety::Objection& kept : effects.removal.kept) {
    effects.results.push_back({{.object = kept.key, .action = Action::Kept, .detail = kept.reason}});
  }
}

void add_delete_hooks(Effects& effects, const Objects& leaving) {
  for (const Phase phase : {Phase::Before, Phase::After}) {
    const HookRun hooks{leaving, Operation::Delete, phase};
    for (const Object& hook : hooks.hooks())
      effects.results.push_back({{.object = hook.key,
                                  .version = hook.version,
                                  .action = Action::Skipped,
                                  .detail = hooks.describe_preview()}});
  }
}

// A named app makes its namespace, though the bundle lacks it.
void add_app_namespace(Effects& effects, const Preparation& prepared) {
  const engine::ApplyPlan& plan = prepared.plan;
  const cluster::LiveObject& app_namespace = prepared.app_namespace;
  const ObjectKey key = kinds::kNamespace.key("", plan.policy.app_namespace);
  if (!app_namespace.is_absent() && !is_terminating(app_namespace.object)) return;
  if (std::ranges::find(plan.objects, key, &Object::key) != plan.objects.end()) return;
  effects.results.push_back(
      {.change = {.object = key, .version = "v1", .action = Action::Created},
       .after = engine::body_to_send(bare_namespace(key.name), {}, Json(), plan.policy)});
}

Result<> add_removal(engine::Run& run, Effects& effects, const Preparation& prepared, app::Store& store) {
  safety::RemovalRequest request =
      pruning_request(prepared.plan, prepared.state, prepared.record, prepared.provenance);
  if (request.keys.empty()) return {};
  const bool runs_hooks = prepared.plan.policy.hooks.enabled;
  const auto leaving = recall_leaving_components(prepared.record, store, prepared.provenance, request);
  if (!leaving && runs_hooks) return leaving.error();
  recall_manifests(prepared.record, store, request);
  request.is_preview = true;
  // Others may have added to a workload, and the server's answer has that.
  request.workloads.clear();
  for (const DryRunResult& result : effects.results) {
    if (is_workload(result.change.object) && !result.after.is_null())
      request.workloads.push_back(make_object(result.after));
  }
  effects.removal = app::plan_removal(run, prepared.plan.served, request);
  app::report_unreadable(run, effects.removal);
  add_prunes(effects);
  if (runs_hooks) add_delete_hooks(effects, leaving->objects);
  return {};
}

void name_components(Effects& effects, const Preparation& prepared) {
  const engine::Inventory& inventory = prepared.record.inventory;
  for (std::size_t i = 0; i < effects.results.size(); ++i) {
    Change& change = effects.results[i].change;
    if (i < prepared.plan.objects.size()) {
      change.component = component_of(prepared.plan.objects[i], prepared.provenance.sources);
    } else if (const auto entry = inventory.find(change.object); entry != inventory.end()) {
      change.component = entry->second.component;
    }
  }
}

}  // namespace

Result<Effects> find_effects(engine::Run& run, Preparation& prepared, app::OpenApp* app, DryRun judge) {
  Effects effects{.results = dry_run_objects(run, prepared.plan, prepared.state, judge)};
  if (app != nullptr && prepared.plan.policy.prune) {
    if (const auto added = add_removal(run, effects, prepared, app->store()); !added) return added.error();
  }
  if (app != nullptr) add_app_namespace(effects, prepared);
  name_components(effects, prepared);
  return effects;
}

void read_pruned(engine::Run& run, Effects& effects) {
  for_each_index(run.loop(), effects.results.size(), [&](std::size_t i) {
    DryRunResult& dry_run = effects.results[i];
    if (dry_run.change.action != Action::Pruned) return;
    const ObjectKey& key = dry_run.change.object;
    const Resource& resource = *effects.removal.catalog.find(key.group_kind());
    auto live = run.api().find(cluster::target_of(resource, key));
    if (!live) return run.fail(Failure{explain(live.error(), "read " + to_string(key)), key});
    dry_run.change.version = resource.version;
    dry_run.before = std::move(*live);
  });
}

std::optional<Preview> preview_apply(const Session& session, Input input, const ApplyOptions& options,
                                     bool is_rollback) {
  engine::Run& run = session.run;
  std::optional<app::OpenApp> named;
  if (!options.app.name.empty()) {
    const auto id = session.identify(options.app);
    if (!id) {
      run.fail(id.error());
      return std::nullopt;
    }
    named.emplace(run, *id, session.holder);
  }
  app::OpenApp* const app = named ? &*named : nullptr;
  auto prepared = prepare_apply(session, std::move(input), options, app, is_rollback);
  Result<Effects> effects;
  const auto find = [&] {
    return without_value(effects = find_effects(run, *prepared, app, options.dry_run));
  };
  if (!prepared || !run.stage("working out what would change", find)) return std::nullopt;
  run.report(options.max_prune ? check_max_prune(effects->removal, *options.max_prune)
                               : warn_of_mass_pruning(*prepared));
  return Preview{std::move(*prepared), std::move(*effects)};
}

}  // namespace keelson::ops
