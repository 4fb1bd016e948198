#include <memory>
#include <vector>

#include "base/text.hpp"
#include "cli/commands/applying.hpp"
#include "cli/commands/commands.hpp"
#include "report/environments.hpp"
#include "report/json_forms.hpp"
#include "sources/load.hpp"

namespace keelson::cli {
namespace {

struct ApplyArguments : ApplyingFlags {
  Inputs inputs;
  std::string validation = "strict";
  std::vector<StackValues> environments;  // Empty unless there are several.
};

ApplyArguments in_environment(ApplyArguments arguments, const StackValues& values) {
  arguments.inputs = values.inputs;
  arguments.common.app = values.app;
  arguments.common.connection.context = values.context;
  arguments.common.connection.cluster_id = values.cluster_id;
  arguments.options.max_prune = values.max_prune;
  arguments.common.restart_clock();
  return arguments;
}

Result<> validate_environments(const ApplyArguments& arguments) {
  if (!arguments.plan.empty())
    return misuse("a saved plan is for one environment", "give --env once, or not at all");
  if (!arguments.common.trace.empty()) return misuse("--trace takes one environment at a time");
  for (const StackValues& values : arguments.environments) {
    if (const auto stream = sources::stream_among(values.inputs)) {
      return misuse(format("{} can be read only once, and there are several environments",
                           *stream == "-" ? "standard input" : *stream),
                    "put it in a file");
    }
  }
  return {};
}

Result<> validate_apply(const ApplyArguments& arguments) {
  if (auto valid = arguments.plan.empty() ? require_input(arguments.inputs) : Result<>{}; !valid)
    return valid;
  if (auto valid = validate_selection(arguments.inputs, arguments.common.app, arguments.options); !valid)
    return valid;
  if (auto valid = arguments.environments.empty() ? Result<>{} : validate_environments(arguments); !valid)
    return valid;
  return validate_applying(arguments);
}

Outcome apply_one(ApplyArguments arguments) {
  arguments.options.validate = validation_named(arguments.validation);
  const auto run = [&](Client& client, const ApplyOptions& options, const Control& control) {
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    return bundle ? client.apply(std::move(*bundle), options, control) : refused(bundle.error(), control);
  };
  const auto review = [&](Client& client, const ApplyOptions& options, const Control& control) {
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    return bundle ? client.review(std::move(*bundle), options, control)
                  : Review{{refused(bundle.error(), control)}};
  };
  return carry_out(arguments, {"apply", run, review});
}

int apply_in_order(const ApplyArguments& arguments) {
  // A misspelt context must not show only after the environments before it have changed.
  for (const StackValues& values : arguments.environments) {
    if (const auto client = Client::connect(in_environment(arguments, values).common.connection); !client)
      return exit_code_of(report_refusal(arguments.common, "apply", {.failures = {{client.error()}}}));
  }
  const report::Console console = report::standard_console();
  const OutputFlags& output = arguments.common.output;
  std::vector<report::EnvironmentRun> runs;
  bool goes_on = true;
  for (const StackValues& values : arguments.environments) {
    runs.push_back({values.app.environment});
    if (!goes_on) continue;
    goes_on = runs.back().outcome.emplace(apply_one(in_environment(arguments, values))).succeeded();
    if (!output.quiet) console.err.write("\n");
  }
  if (output.format == "json") console.out.write(report::json_line(report::json_of(runs)));
  if (!output.quiet || !goes_on) console.err.write(report::render_environments(runs, console.err.style));
  return goes_on ? kSuccess : kFailure;
}

int run_apply(const ApplyArguments& arguments) {
  return arguments.environments.empty() ? exit_code_of(apply_one(arguments)) : apply_in_order(arguments);
}

}  // namespace

Command apply_command() {
  const auto arguments = std::make_shared<ApplyArguments>();
  Command command{
      .name = "apply",
      .summary = "Install or upgrade a bundle, and wait until it is ready",
      .description =
          "The order of files and objects means nothing: each object is applied as soon as what it needs "
          "is in place. With --name, keelson keeps a record of the app, prunes what leaves the bundle, "
          "and can roll back and delete it.",
      .examples = {{"Install as kubectl would, but in one run", "keelson apply -f release.yaml"},
                   {"Install or upgrade a named app", "keelson apply -R -f manifests/ --name shop -n shop"},
                   {"Apply what was reviewed", "keelson apply --plan shop.plan"}},
      .validate = [arguments] { return validate_apply(*arguments); },
      .run = [arguments] { return run_apply(*arguments); }};
  command.add(input_flags(arguments->inputs));
  command.add(upgrade_flags(arguments->inputs));
  command.add(
      {app_flag(arguments->common.app, "Keep a record under this name"),
       only_flag(arguments->inputs.only, "Read and change this component, and leave the others as they are"),
       dry_run_flag(arguments->dry_run,
                    "Say what would happen, and write nothing; with server, the server judges each object"),
       {.name = "rollback-on-failure",
        .help = "If it fails, go back to the last revision that worked",
        .target = &arguments->options.rollback_on_failure,
        .needs_name = true},
       {.name = "test",
        .help = "Succeed only if the charts' tests pass too",
        .target = &arguments->options.test},
       validation_flag(arguments->validation),
       rebuild_record_flag(arguments->options.rebuild_record)});
  command.add(install_flags(arguments->options));
  command.add(operation_flags(arguments->common));
  add_review_flags(command, *arguments);
  default_to_stack_in_order(command, arguments->inputs, arguments->common.app, arguments->environments,
                            [arguments] { return !arguments->plan.empty(); });
  return command;
}

}  // namespace keelson::cli
