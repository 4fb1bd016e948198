#include <memory>
#include <optional>

#include "cli/commands/commands.hpp"
#include "cli/commands/confirm.hpp"
#include "cli/commands/operation.hpp"

namespace keelson::cli {
namespace {

struct DeleteArguments {
  Inputs inputs;
  OperationFlags common;
  DeleteOptions options;
  std::string dry_run = "none";
  bool confirm = false;
};

Result<> validate_delete(const DeleteArguments& arguments) {
  if (arguments.inputs.empty() && arguments.common.app.name.empty()) {
    return misuse("there is nothing to delete", "give --name APP or -f PATH");
  }
  // Ignoring it would delete the whole app, where the user asked for a part.
  if (!arguments.inputs.selector.empty() && !arguments.common.app.name.empty()) {
    return misuse("a named app is deleted whole, so -l cannot narrow it", "leave out -l or --name");
  }
  if (!arguments.options.only.empty() && !arguments.inputs.empty())
    return misuse("--only goes by the record of a named app, and takes no bundle",
                  "give only --name or --stack");
  if (auto valid = validate(arguments.common.app); !valid) return valid;
  return validate_confirm(arguments.confirm);
}

int run_delete(DeleteArguments arguments) {
  DeleteOptions options = arguments.common.complete(arguments.options);
  options.dry_run = arguments.dry_run != "none";
  // Read once: it may come through a pipe, and what is deleted must be what was confirmed.
  std::optional<Bundle> shown;
  const auto operation = [&](Client& client, const Control& control) {
    if (arguments.inputs.empty()) return client.remove(options, control);
    if (shown) return client.remove(std::move(*shown), options, control);
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    if (!bundle) return refused(bundle.error(), control);
    if (arguments.confirm) shown = *bundle;
    return client.remove(std::move(*bundle), options, control);
  };
  if (arguments.confirm && !std::exchange(options.dry_run, true)) {
    if (const int code =
            run_operation({arguments.common.connection, arguments.common.app, {}, arguments.common.timeout},
                          "delete", operation, " (dry run)");
        code != kSuccess)
      return code;
    if (const auto confirmed = ask_to_go_on(arguments.common); !confirmed)
      return exit_code_of(report_refusal(arguments.common, "delete", {.failures = {{confirmed.error()}}}));
    options.dry_run = false;
    arguments.common.restart_clock();
  }
  return run_operation(arguments.common, "delete", operation, options.dry_run ? " (dry run)" : "");
}

}  // namespace

Command delete_command() {
  const auto arguments = std::make_shared<DeleteArguments>();
  Command command{
      .name = "delete",
      .summary = "Uninstall an app or a bundle, and wait until it is gone",
      .description =
          "Custom resources go while their operator still runs. CRDs and namespaces that others use stay, "
          "and keelson says why. What is gone already counts as success.",
      .examples = {{"Uninstall a named app", "keelson delete --name shop -n shop"},
                   {"See what deleting a file's objects would do",
                    "keelson delete -f release.yaml --dry-run"}},
      .flags = {app_flag(arguments->common.app, "The app"),
                only_flag(arguments->options.only, "Remove this component, and leave the rest of the app"),
                dry_run_flag(arguments->dry_run, "Say what would go and what would stay, and write nothing"),
                confirm_flag(arguments->confirm),
                no_hooks_flag(arguments->options.no_hooks),
                {.name = "remove-finalizers",
                 .value_name = "NAME",
                 .help = "Strip this finalizer from the app's objects, skipping its clean-up",
                 .target = &arguments->options.remove_finalizers},
                rebuild_record_flag(arguments->options.rebuild_record)},
      .validate = [arguments] { return validate_delete(*arguments); },
      .run = [arguments] { return run_delete(*arguments); }};
  command.add(input_flags(arguments->inputs));
  command.add(override_flags(arguments->options.overrides));
  command.add(operation_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app, &arguments->inputs);
  return command;
}

}  // namespace keelson::cli
