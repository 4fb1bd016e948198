#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"

namespace keelson::cli {
namespace {

struct RollbackArguments {
  OperationFlags common;
  ApplyOptions options;
  std::optional<int> revision;
  std::string dry_run = "none";
};

int run_rollback(const RollbackArguments& arguments) {
  ApplyOptions options = arguments.common.complete(arguments.options);
  options.dry_run = dry_run_named(arguments.dry_run);
  const auto operation = [&](Client& client, const Control& control) {
    return client.rollback(arguments.revision, options, control);
  };
  return run_operation(arguments.common, "rollback", operation, suffix_of(options.dry_run));
}

}  // namespace

Command rollback_command() {
  const auto arguments = std::make_shared<RollbackArguments>();
  Command command{
      .name = "rollback",
      .summary = "Apply an earlier revision of a named app",
      .description =
          "It is an upgrade like any other: CRD changes are judged by the live instances, claims are "
          "kept, and the result is a new revision.",
      .examples = {{"Go back to the last revision that worked", "keelson rollback --name shop"},
                   {"Go back to a certain one", "keelson rollback --name shop --to-revision 3"}},
      .flags =
          {app_flag(arguments->common.app, "The app"),
           only_flag(arguments->options.only, "Take back this component, and leave the others as they are"),
           {.name = "to-revision", .help = "Its number in `keelson history`", .target = &arguments->revision},
           dry_run_flag(arguments->dry_run, "Say what would happen, and write nothing")},
      .validate = [arguments] { return validate(arguments->common.app, arguments->options); },
      .run = [arguments] { return run_rollback(*arguments); }};
  command.add(install_flags(arguments->options));
  command.add(operation_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
