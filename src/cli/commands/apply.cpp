#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"

namespace keelson::cli {
namespace {

struct ApplyArguments {
  Inputs inputs;
  OperationFlags common;
  ApplyOptions options;
  std::string dry_run = "none", validation = "strict";
};

Result<> validate_apply(const ApplyArguments& arguments) {
  if (auto valid = require_input(arguments.inputs); !valid) return valid;
  if (auto valid = validate_selection(arguments.inputs, arguments.common.app, arguments.options); !valid)
    return valid;
  return validate(arguments.common.app, arguments.options);
}

int run_apply(const ApplyArguments& arguments) {
  ApplyOptions options = arguments.common.complete(arguments.options);
  options.dry_run = dry_run_named(arguments.dry_run);
  options.validate = validation_named(arguments.validation);
  const auto operation = [&](Client& client, const Control& control) {
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    return bundle ? client.apply(std::move(*bundle), options, control) : refused(bundle.error(), control);
  };
  return run_operation(arguments.common, "apply", operation, suffix_of(options.dry_run));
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
                   {"Install or upgrade a named app", "keelson apply -R -f manifests/ --name shop -n shop"}},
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
  default_to_stack(command, arguments->inputs, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
