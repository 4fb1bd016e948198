#include "cli/commands/applying.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "cli/commands/confirm.hpp"
#include "cli/commands/saved_plans.hpp"
#include "cli/signals.hpp"
#include "report/diagnostics.hpp"
#include "report/plan.hpp"

namespace keelson::cli {
namespace {

Result<SavedPlan, Outcome> failed_for(Diagnostic error) { return Outcome{.failures = {{std::move(error)}}}; }

Result<SavedPlan, Outcome> plan_from_file(const ApplyingFlags& flags, std::string_view command) {
  auto plan = read_plan(flags.plan, flags.common.app);
  if (!plan) return failed_for(plan.error());
  if (command == "rollback" && plan->diff().rollback.empty()) {
    return failed_for({.code = "wrong-plan",
                       .message = "this plan is not for a rollback",
                       .where = {flags.plan},
                       .help = "pass it to `keelson apply`"});
  }
  if (flags.options.rollback_on_failure && plan->diff().app.name.empty())
    return failed_for(misuse("--rollback-on-failure works from the record of a named app",
                             "make the plan with --name APP"));
  return std::move(*plan);
}

Result<SavedPlan, Outcome> plan_anew(const ApplyingFlags& flags, const Applier& applier) {
  const Interrupts interrupts;
  auto client = Client::connect(flags.common.connection);
  if (!client) return failed_for(client.error());
  const Observer ignore = [](const Event&) {};
  Review review =
      applier.review(*client, flags.common.complete(flags.options),
                     {.observer = ignore, .stop = interrupts.token(), .started = flags.common.started});
  report::print(review.plan.diagnostics, {.verbosity = flags.common.output.options().verbosity});
  if (!review.saved) return std::move(review.plan.outcome);
  return std::move(*review.saved);
}

Result<> confirm_plan(const SavedPlan& plan, const OperationFlags& flags) {
  const Plan shown{.changes = plan.changes()};
  const auto writes = [](const Change& change) {
    return change.action != Action::Kept && change.action != Action::Skipped;
  };
  if (std::ranges::none_of(shown.changes, writes)) return {};
  const report::Stream err = report::standard_console().err;
  err.write(report::render(shown, err.style));
  return ask_to_go_on(flags);
}

}  // namespace

void add_review_flags(Command& command, ApplyingFlags& flags) {
  command.add({confirm_flag(flags.confirm)});
  add_plan_flag(command, flags.plan,
                "Do exactly what `keelson plan --out` has saved, or refuse if the cluster has changed",
                {"confirm", "dry-run", "wait", "fail-fast", "rollback-on-failure", "test", "max-prune"});
}

Result<> validate_applying(const ApplyingFlags& flags) {
  if (flags.confirm && flags.dry_run != "none")
    return misuse("a dry run changes nothing, so there is nothing to confirm");
  if (auto valid = validate(flags.common.app, flags.options); !valid) return valid;
  return validate_confirm(flags.confirm);
}

Outcome carry_out(const ApplyingFlags& given, const Applier& applier) {
  ApplyingFlags flags = given;
  std::optional<SavedPlan> saved;
  if (!flags.plan.empty() || flags.confirm) {
    auto plan = flags.plan.empty() ? plan_anew(flags, applier) : plan_from_file(flags, applier.name);
    if (!plan) return report_refusal(flags.common, applier.name, std::move(plan.error()));
    flags.common.app = plan->diff().app;
    if (flags.common.connection.context.empty()) flags.common.connection.context = plan->context();
    if (const auto confirmed = flags.confirm ? confirm_plan(*plan, flags.common) : Result<>{}; !confirmed)
      return report_refusal(flags.common, applier.name, {.failures = {{confirmed.error()}}});
    saved = std::move(*plan);
    if (flags.confirm) flags.common.restart_clock();
  }
  ApplyOptions options = flags.common.complete(flags.options);
  options.dry_run = dry_run_named(flags.dry_run);
  report::Options output = flags.common.output.options();
  output.suffix = suffix_of(options.dry_run);
  output.can_be_repeated = flags.plan.empty();
  const auto operation = [&](Client& client, const Control& control) {
    return saved ? client.apply_plan(*saved, options, control) : applier.run(client, options, control);
  };
  return perform(flags.common, applier.name, operation, output);
}

}  // namespace keelson::cli
