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

std::optional<std::set<ObjectKey>> check_plan_and_limit(engine::Run& run, Preparation& prepared,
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

}  // namespace keelson::ops
