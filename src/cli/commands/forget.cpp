#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"

namespace keelson::cli {
namespace {

struct ForgetArguments {
  OperationFlags common;
  bool rebuild_record = false, to_helm = false;
};

int run_forget(const ForgetArguments& arguments) {
  const ForgetOptions options{arguments.common.app, arguments.common.timeout_ms(), arguments.rebuild_record,
                              arguments.to_helm};
  return run_operation(arguments.common, "forget", [&](Client& client, const Control& control) {
    return client.forget(options, control);
  });
}

}  // namespace

Command forget_command() {
  const auto arguments = std::make_shared<ForgetArguments>();
  Command command{
      .name = "forget",
      .summary = "Stop managing a named app, and leave its objects running",
      .description =
          "It takes the app's label and field manager off each object, and then deletes the record with its "
          "history. Nothing is restarted.",
      .examples = {{"Hand an app over to another tool", "keelson forget --name shop -n shop"}},
      .flags = {app_flag(arguments->common.app, "The app"),
                rebuild_record_flag(arguments->rebuild_record),
                {.name = "to-helm",
                 .help = "Leave a Helm release for each chart, with its values and revision",
                 .target = &arguments->to_helm}},
      .validate = [arguments] { return validate(arguments->common.app); },
      .run = [arguments] { return run_forget(*arguments); }};
  command.add(operation_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
