#include "ops/apply/apply.hpp"

#include "engine/apply/apply.hpp"
#include "ops/apply/app_upgrade.hpp"
#include "ops/apply/chart_notes.hpp"
#include "ops/apply/dry_apply.hpp"
#include "ops/apply/preparation.hpp"
#include "ops/components.hpp"
#include "ops/hooks.hpp"
#include "ops/test.hpp"

namespace keelson::ops {
namespace {

void apply_unnamed(const Session& session, Input input, const ApplyOptions& options,
                   const ReviewedRun* reviewed) {
  engine::Run& run = session.run;
  auto prepared = prepare_apply(session, std::move(input), options, nullptr);
  if (!prepared || !check_plan_and_limit(run, *prepared, nullptr, options.max_prune, reviewed)) return;
  announce_components(run, prepared->plan.objects, prepared->provenance.sources);
  if (engine::apply(run, prepared->plan, prepared->state)) {
    add_chart_notes(run, *prepared);
    if (options.test) run_tests(session, session.namespace_of(options.app), prepared->provenance.sources);
    return;
  }
  if (run.halted()) return;
  run.restart_clock();
  failure_hooks(prepared->plan).run(session, session.namespace_of(options.app), std::nullopt);
}

void apply_input(const Session& session, Input input, const ApplyOptions& options,
                 const ReviewedRun* reviewed) {
  if (options.app.name.empty()) {
    if (options.dry_run == DryRun::None) return apply_unnamed(session, std::move(input), options, reviewed);
    dry_apply(session, std::move(input), options, false, reviewed);
    return;
  }
  const auto app = session.identify(options.app);
  if (!app) return session.run.fail(app.error());
  AppUpgrade upgrade{session, *app};
  const bool succeeded = reviewed != nullptr ? upgrade.follow(*reviewed, std::move(input), options)
                                             : upgrade.upgrade(std::move(input), options);
  if (!succeeded && options.rollback_on_failure) upgrade.roll_back_on_failure(options);
  upgrade.unlock();
}

}  // namespace

void apply(const Session& session, Input input, const ApplyOptions& options) {
  apply_input(session, std::move(input), options, nullptr);
}

void apply_reviewed(const Session& session, const ReviewedRun& reviewed, const ApplyOptions& options) {
  apply_input(session, reviewed.input, options_to_follow(reviewed, options), &reviewed);
}

void rollback(const Session& session, std::optional<int> revision, const ApplyOptions& options) {
  const auto app = session.identify(options.app);
  if (!app) return session.run.fail(app.error());
  AppUpgrade upgrade{session, *app};
  upgrade.roll_back(revision, options);
  upgrade.unlock();
}

}  // namespace keelson::ops
