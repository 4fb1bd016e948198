#include "cli/commands/previewing.hpp"

#include <utility>

#include "report/diagnostics.hpp"

namespace keelson::cli {

ApplyOptions PreviewFlags::apply_options() const {
  ApplyOptions all = common.complete(options);
  all.dry_run = dry_run_named(judge);
  all.validate = validation_named(validation);
  if (is_rollback()) all.only = inputs.only;
  return all;
}

void add_preview_flags(Command& command, PreviewFlags& flags, const NeedsNoStack& needs_none) {
  Flags sources = input_flags(flags.inputs);
  for (Flag& flag : upgrade_flags(flags.inputs)) sources.push_back(std::move(flag));
  command.add(sources);
  std::erase_if(sources, [](const Flag& flag) { return flag.name == "stack" || flag.name == "env"; });
  const std::string why = "a rollback applies what the app's record holds";
  command.add({{.name = "rollback",
                .help = "Preview `keelson rollback`, to the last revision that worked",
                .target = &flags.rollback,
                .excludes = names_of(sources),
                .why_excluded = why},
               {.name = "to-revision",
                .help = "Preview a rollback to this revision",
                .target = &flags.revision,
                .excludes = names_of(sources),
                .why_excluded = why}});
  command.add({app_flag(flags.common.app, "The app, whose record tells what would be pruned"),
               only_flag(flags.inputs.only, "Read and compare this component, and no other"),
               {.name = "dry-run",
                .help = "Who judges each object; client needs only the right to read",
                .target = &flags.judge,
                .choices = {"server", "client"}}});
  command.add({validation_flag(flags.validation)});
  command.add(install_flags(flags.options));
  command.add(pick(operation_flags(flags.common), {"timeout", "namespace"}));
  command.add(connection_flags(flags.common.connection));
  default_to_stack(command, flags.inputs, flags.common.app, [&flags, needs_none] {
    return (flags.is_rollback() && !flags.common.app.name.empty()) || (needs_none && needs_none());
  });
}

Result<> validate_preview(const PreviewFlags& flags) {
  if (flags.is_rollback() && flags.common.app.name.empty())
    return misuse("a rollback works from the record of a named app", "give --name APP");
  if (auto valid = flags.is_rollback() ? Result<>{} : require_input(flags.inputs); !valid) return valid;
  if (auto valid = validate_selection(flags.inputs, flags.common.app, flags.options); !valid) return valid;
  return validate(flags.common.app, flags.options);
}

void print_findings(const Diagnostics& diagnostics, const Outcome& outcome, const OutputFlags& output) {
  const report::Console console = report::standard_console();
  const report::Verbosity verbosity = output.options().verbosity;
  report::print(diagnostics, {.verbosity = verbosity}, console);
  for (const Failure& failure : outcome.failures)
    console.err.write(report::render(failure, console.err.style, verbosity));
  if (outcome.interrupted) console.err.write("interrupted\n");
}

}  // namespace keelson::cli
