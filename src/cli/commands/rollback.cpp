#include <memory>

#include "cli/commands/applying.hpp"
#include "cli/commands/commands.hpp"

namespace keelson::cli {
namespace {

struct RollbackArguments : ApplyingFlags {
  std::optional<int> revision;
};

int run_rollback(const RollbackArguments& arguments) {
  const auto run = [&](Client& client, const ApplyOptions& options, const Control& control) {
    return client.rollback(arguments.revision, options, control);
  };
  const auto review = [&](Client& client, const ApplyOptions& options, const Control& control) {
    return client.review_rollback(arguments.revision, options, control);
  };
  return exit_code_of(carry_out(arguments, {"rollback", run, review}));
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
      .validate = [arguments] { return validate_applying(*arguments); },
      .run = [arguments] { return run_rollback(*arguments); }};
  command.add(install_flags(arguments->options));
  command.add(operation_flags(arguments->common));
  add_review_flags(command, *arguments);
  default_to_stack_app(command, arguments->common.app, nullptr,
                       [arguments] { return !arguments->plan.empty(); });
  return command;
}

}  // namespace keelson::cli
