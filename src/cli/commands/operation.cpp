#include "cli/commands/operation.hpp"

#include <array>

#include "base/text.hpp"
#include "cli/signals.hpp"
#include "ops/policy.hpp"
#include "os/files.hpp"
#include "report/printable.hpp"
#include "report/reporter.hpp"
#include "report/trace.hpp"

namespace keelson::cli {
namespace {

// The user has waited for the charts to render too, which is an operation of its own.
void count_from(Instant started, Outcome& outcome) {
  const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(Instant::clock::now() - started);
  if (!outcome.critical_path.empty() && elapsed > outcome.elapsed) {
    outcome.critical_path.insert(outcome.critical_path.begin(),
                                 {.activity = "reading the input", .duration = elapsed - outcome.elapsed});
  }
  outcome.elapsed = elapsed;
}

}  // namespace

Flags operation_flags(OperationFlags& flags) {
  Flags all{{.name = "timeout", .help = "Give up after this long; 0 means never", .target = &flags.timeout},
            {.name = "trace",
             .value_name = "FILE",
             .help = "Write a Chrome trace of every step and request",
             .target = &flags.trace,
             .refuses_empty = true},
            namespace_flag(flags.app.ns)};
  for (const Flags& more : {output_flags(flags.output), connection_flags(flags.connection)}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  return all;
}

Flags override_flags(Overrides& overrides) {
  return {{.name = "delete-crds",
           .help = "Remove the app's CRDs even if others use them, with every instance",
           .target = &overrides.delete_crds},
          {.name = "delete-namespaces",
           .help = "Remove the app's namespaces even if they hold others' data",
           .target = &overrides.delete_namespaces},
          {.name = "delete-claims",
           .help = "Remove claims and volumes that have left the bundle",
           .target = &overrides.delete_claims}};
}

Flags install_flags(ApplyOptions& options) {
  Flags all{{.name = "wait",
             .help = "Wait until everything is ready, not only what others need",
             .target = &options.wait},
            {.name = "wait-for",
             .value_name = "KIND[/NAME]:TEST",
             .help = "Count these as ready by this test: condition=TYPE[=STATUS] or jsonpath={PATH}=VALUE",
             .target = &options.wait_for},
            {.name = "fail-fast",
             .help = "End early on a crash loop or failed pull that nothing can cure",
             .target = &options.fail_fast},
            {.name = "force-conflicts",
             .help = "Take fields that another manager owns",
             .target = &options.force_conflicts},
            {.name = "ignore-field",
             .value_name = "KIND[/NAME]:PATH",
             .help = "Set this field only at creation, and never count it as drift",
             .target = &options.ignore_fields},
            {.name = "replace",
             .value_name = "KIND[/NAME]",
             .help = "Delete and recreate these if an immutable field changes",
             .target = &options.replace},
            {.name = "expect-crds",
             .value_name = "GROUP",
             .help = "Something will define the kinds of this API group: wait for them",
             .target = &options.expect_crds},
            {.name = "skip-missing",
             .help = "Leave out, and list, the objects of kinds that nothing supplies",
             .target = &options.skip_missing},
            {.name = "accept-data-loss",
             .value_name = "CRD",
             .help = "Change this CRD even if instances lose fields or become invalid",
             .target = &options.accept_data_loss},
            {.name = "suspend-webhook",
             .value_name = "NAME",
             .help = "Remove this configuration's webhooks during the run, and restore them after",
             .target = &options.suspend_webhooks},
            no_hooks_flag(options.no_hooks),
            {.name = "prune",
             .help = "Remove what has left a named app's bundle",
             .target = &options.prune,
             .needs_name = true},
            {.name = "max-prune",
             .help = "Refuse, before writing, a run that would prune more objects",
             .target = &options.max_prune},
            {.name = "strict",
             .help = "Remove the fields that people have added with kubectl",
             .target = &options.strict}};
  for (Flag& flag : override_flags(options.overrides)) all.push_back(std::move(flag));
  return all;
}

Flag dry_run_flag(std::string& word, std::string help) {
  return {.name = "dry-run",
          .help = std::move(help),
          .target = &word,
          .choices = {"none", "client", "server"},
          .bare_value = "client"};
}

Flag validation_flag(std::string& word) {
  return {.name = "validate",
          .help = "Refuse a field that its kind does not have, or leave it out with or without a warning",
          .target = &word,
          .choices = {"strict", "true", "warn", "ignore", "false"},
          .bare_value = "strict"};
}

FieldValidation validation_named(std::string_view word) {
  if (word == "warn") return FieldValidation::Warn;
  return word == "ignore" || word == "false" ? FieldValidation::Ignore : FieldValidation::Strict;
}

Flag rebuild_record_flag(bool& rebuild) {
  return {.name = "rebuild-record",
          .help = "Find the app's objects by their label, as after damage to its record",
          .target = &rebuild,
          .needs_name = true};
}

Flag no_hooks_flag(bool& no_hooks) {
  return {.name = "no-hooks", .help = "Skip the hooks of Helm and Argo CD", .target = &no_hooks};
}

std::string suffix_of(DryRun dry_run) {
  if (dry_run == DryRun::None) return {};
  return dry_run == DryRun::Server ? " (server dry run)" : " (dry run)";
}

DryRun dry_run_named(std::string_view word) {
  if (word == "none") return DryRun::None;
  return word == "server" ? DryRun::Server : DryRun::Client;
}

Result<> validate(const AppName& app, const ApplyOptions& options) {
  const auto id =
      ownership::make_app_id(app.ns.empty() ? "default" : app.ns, app.name.empty() ? "app" : app.name);
  if (!id) return id.error();
  if (const auto policy = ops::apply_policy(options, std::nullopt); !policy) return policy.error();
  return {};
}

Result<> validate_selection(const Inputs& inputs, const AppName& app, const ApplyOptions& options) {
  if (app.name.empty() || inputs.selector.empty() || !options.prune) return {};
  return misuse("-l would prune all of the app that it does not select", "add --prune=false");
}

Outcome refused(const Diagnostics& diagnostics, const Control& control) {
  Outcome outcome;
  for (const Diagnostic& diagnostic : diagnostics) {
    if (diagnostic.severity == Severity::Error) {
      outcome.failures.push_back({diagnostic});
    } else {
      control.observer(event::Noted{diagnostic});
    }
  }
  return outcome;
}

std::string destination_of(const Client& client, const AppName& app) {
  const std::string& ns = app.ns.empty() ? client.default_namespace() : app.ns;
  return format("{} in {} ({})", app.name.empty() ? "objects" : format("app {}/{}", ns, app.name),
                client.context().empty() ? "this Pod's cluster" : "context " + client.context(),
                client.server());
}

std::string announcement(const Client& client, const AppName& app) {
  return report::printable_line("changing " + destination_of(client, app)) + "\n";
}

Outcome perform(const OperationFlags& flags, std::string_view name, const OperationCall& operation,
                const report::Options& options) {
  const Interrupts interrupts;
  const auto reporter = report::make_reporter(options);
  Control control{.observer = reporter->observer(), .stop = interrupts.token(), .started = flags.started};
  std::vector<Span> spans;
  const bool is_traced = !flags.trace.empty();
  if (is_traced) control.tracer = [&](const Span& span) { spans.push_back(span); };
  const auto write_trace = [&](std::string_view text) {
    return os::write_file(flags.trace, text, os::Access::Shared);
  };
  // A trace that cannot be written stops the run before it changes anything.
  const Result<> writable = is_traced ? write_trace("") : Result<>{};
  auto client = writable ? Client::connect(flags.connection) : writable.error();
  if (client && options.suffix.empty() && !flags.output.quiet)
    report::standard_console().err.write(announcement(*client, flags.app));
  Outcome outcome = client ? operation(*client, control) : refused({client.error()}, control);
  count_from(flags.started, outcome);
  auto written = is_traced && writable ? write_trace(report::chrome_trace(std::move(spans))) : Result<>{};
  if (!written) {
    written.error().severity = Severity::Warning;
    reporter->on(event::Noted{written.error()});
  }
  reporter->finish(outcome, name);
  return outcome;
}

int run_operation(const OperationFlags& flags, std::string_view name, const OperationCall& operation,
                  std::string suffix) {
  report::Options options = flags.output.options();
  options.suffix = std::move(suffix);
  return exit_code_of(perform(flags, name, operation, options));
}

Outcome report_refusal(const OperationFlags& flags, std::string_view name, Outcome outcome) {
  report::make_reporter(flags.output.options())->finish(outcome, name);
  return outcome;
}

}  // namespace keelson::cli
