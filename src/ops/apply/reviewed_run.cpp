#include "ops/apply/reviewed_run.hpp"

#include <utility>

#include "base/errors.hpp"
#include "ops/apply/prune_limits.hpp"

namespace keelson::ops {

ApplyOptions options_to_follow(const ReviewedRun& reviewed, const ApplyOptions& given) {
  ApplyOptions options = reviewed.options;
  options.timeout = given.timeout;
  options.wait = options.wait && given.wait;
  options.fail_fast = options.fail_fast && given.fail_fast;
  options.rollback_on_failure = given.rollback_on_failure;
  options.test = given.test;
  options.max_prune = given.max_prune;
  options.dry_run = given.dry_run;
  return options;
}

std::optional<std::set<ObjectKey>> hold_to_promises(engine::Run& run, Preparation& prepared,
                                                    app::OpenApp* app, std::optional<int> max_prune,
                                                    const ReviewedRun* reviewed) {
  std::set<ObjectKey> spared;
  if (reviewed == nullptr && !max_prune) run.report(warn_of_mass_pruning(prepared));
  if (reviewed == nullptr && (!max_prune || std::cmp_less_equal(most_pruned(prepared), *max_prune)))
    return spared;

  // The real run will give the same warnings, so this preview has a run of its own.
  engine::Run preview{run.loop(), run.api().cluster(), {}, 0s};
  preview.redactor() = run.redactor();
  Result<Effects> effects;
  const auto check = [&]() -> Result<> {
    if (reviewed == nullptr)
      return without_value(effects = find_effects(preview, prepared, app, DryRun::Client));
    if (auto same = check_revision(reviewed->baseline, prepared.record); !same) return same;
    effects = find_effects(preview, prepared, app, reviewed->options.dry_run);
    if (!effects) return effects.error();
    read_pruned(preview, *effects);
    return preview.outcome().succeeded() ? check_changes(reviewed->baseline, baseline_of(prepared, *effects))
                                         : Result<>{};
  };
  if (!run.stage("working out what would change", check)) return std::nullopt;
  if (reviewed != nullptr && !preview.outcome().succeeded()) {
    for (Failure& failure : preview.outcome().failures) run.fail(std::move(failure));
    return std::nullopt;
  }
  if (max_prune && !run.report(check_max_prune(effects->removal, *max_prune))) return std::nullopt;
  for (const safety::Objection& kept : effects->removal.kept) spared.insert(kept.key);
  return spared;
}

bool dry_run(const Session& session, Input input, ApplyOptions options, bool is_rollback,
             const ReviewedRun* reviewed) {
  engine::Run& run = session.run;
  if (reviewed != nullptr)
    options.dry_run = reviewed->options.dry_run == DryRun::Client ? DryRun::Client : DryRun::Server;
  auto preview = preview_apply(session, std::move(input), options, is_rollback);
  const auto check = [&]() -> Result<> {
    if (auto same = check_revision(reviewed->baseline, preview->prepared.record); !same) return same;
    read_pruned(run, preview->effects);
    return check_changes(reviewed->baseline, baseline_of(preview->prepared, preview->effects));
  };
  if (!preview || (reviewed != nullptr && !run.stage("comparing with the plan", check))) return false;
  const Effects& effects = preview->effects;
  run.begin(effects.results.size());
  for (const DryRunResult& result : effects.results) {
    const Change& change = result.change;
    if (change.refused) {
      run.emit(event::Failed{change.object, "it would be refused"});
      continue;
    }
    run.act(change.object, change.action, change.detail, change.loses);
    run.settle(change.object);
  }
  return run.outcome().succeeded();
}

}  // namespace keelson::ops
