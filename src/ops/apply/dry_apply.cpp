#include "ops/apply/dry_apply.hpp"

#include <utility>

namespace keelson::ops {

bool dry_apply(const Session& session, Input input, ApplyOptions options, bool is_rollback,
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
