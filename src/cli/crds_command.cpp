#include <memory>

#include "cli/commands.hpp"
#include "cli/operation.hpp"
#include "keelson/crds.hpp"
#include "report/diagnostics.hpp"

namespace keelson::cli {
namespace {

struct CrdsArguments {
  Inputs inputs;
  OperationFlags common;
  ApplyOptions options;
  std::vector<std::string> names;
};

Flag crds_loss_flag(CrdsArguments& arguments) {
  return {.name = "accept-data-loss",
          .value_name = "CRD",
          .help = "Go on even if this CRD's instances lose fields or become invalid",
          .target = &arguments.options.accept_data_loss};
}

Result<> require_crds_input(const CrdsArguments& arguments) {
  if (arguments.inputs.empty()) return misuse("there is no input", "give -f PATH");
  return {};
}

int run_crds_ensure(CrdsArguments& arguments) {
  return run_operation(arguments.common, "crds ensure", [&](Client& client, const Control& control) {
    auto bundle = client.load(arguments.inputs, arguments.common.load_options(), control);
    if (!bundle) return refused(bundle.error(), control);
    arguments.options.app = arguments.common.app;
    arguments.options.timeout = arguments.common.timeout_ms();
    return client.ensure_crds(std::move(*bundle), arguments.options, control);
  });
}

int run_crds_migrate(const CrdsArguments& arguments) {
  return run_operation(arguments.common, "crds migrate", [&](Client& client, const Control& control) {
    return client.migrate_crds(
        arguments.names,
        {.timeout = arguments.common.timeout_ms(), .accept_data_loss = arguments.options.accept_data_loss},
        control);
  });
}

int run_crds_convert(const Inputs& inputs) {
  const auto bundle = Bundle::load(inputs);
  const auto converted = bundle ? convert_removed_versions(*bundle) : bundle.error();
  report::print(converted ? converted->warnings : converted.error());
  if (!converted) return kFailure;
  report::standard_console().out.write(converted->yaml);
  return kSuccess;
}

Command crds_ensure_command() {
  const auto arguments = std::make_shared<CrdsArguments>();
  Command command{
      .name = "ensure",
      .summary = "Apply only the CRDs of an input, safely, and wait until they are served",
      .description =
          "A change that would lose data or invalidate live instances is refused before the first write. "
          "Instances in a stored version that is going away are migrated.",
      .examples = {{"Upgrade the CRDs of a release before the rest", "keelson crds ensure -f release.yaml"}},
      .validate = [arguments] { return require_crds_input(*arguments); },
      .run = [arguments] { return run_crds_ensure(*arguments); }};
  command.add(input_flags(arguments->inputs));
  command.add({crds_loss_flag(*arguments),
               {.name = "force-conflicts",
                .help = "Take fields that another manager owns",
                .target = &arguments->options.force_conflicts}});
  command.add(operation_flags(arguments->common));
  return command;
}

Command crds_migrate_command() {
  const auto arguments = std::make_shared<CrdsArguments>();
  Command command{
      .name = "migrate",
      .summary = "Rewrite instances in their CRD's storage version",
      .description =
          "Afterwards status.storedVersions lists only that version, so the others can be removed.",
      .examples = {{"Migrate one CRD", "keelson crds migrate widgets.example.com"},
                   {"Migrate every CRD that has several stored versions", "keelson crds migrate"}},
      .flags = {crds_loss_flag(*arguments)},
      .positionals = {{.name = "CRD",
                       .help = "Its whole name; all that need it if none is given",
                       .target = &arguments->names}},
      .refusals = {{"namespace", "a migration covers all namespaces"}},
      .run = [arguments] { return run_crds_migrate(*arguments); }};
  command.add(operation_flags(arguments->common));
  // -n would suggest that other namespaces are left alone.
  std::erase_if(command.flags, [](const Flag& flag) { return flag.name == "namespace"; });
  return command;
}

Command crds_convert_command() {
  const auto arguments = std::make_shared<CrdsArguments>();
  return {.name = "convert",
          .summary = "Print a bundle with removed API versions brought up to date",
          .examples = {{"Update an old release", "keelson crds convert -f old.yaml"}},
          .flags = input_flags(arguments->inputs),
          .validate = [arguments] { return require_crds_input(*arguments); },
          .run = [arguments] { return run_crds_convert(arguments->inputs); }};
}

}  // namespace

Command crds_command() {
  return {.name = "crds",
          .summary = "Upgrade, compare and migrate CRDs",
          .examples = {{"See what an upgrade would break", "keelson crds check --from v1.yaml --to v2.yaml"}},
          .subcommands = {crds_ensure_command(), crds_check_command(), crds_migrate_command(),
                          crds_convert_command()}};
}

}  // namespace keelson::cli
