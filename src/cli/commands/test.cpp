#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/operation.hpp"
#include "cli/flags/stack_flags.hpp"

namespace keelson::cli {
namespace {

struct TestArguments {
  OperationFlags common;
  TestOptions options;
};

int run_test(const TestArguments& arguments) {
  return run_operation(arguments.common, "test", [&](Client& client, const Control& control) {
    return client.test(arguments.common.complete(arguments.options), control);
  });
}

}  // namespace

Command test_command() {
  const auto arguments = std::make_shared<TestArguments>();
  Command command{.name = "test",
                  .summary = "Run the tests of a named app's charts",
                  .description =
                      "It makes the test hooks of the latest revision, as `helm test` does, and shows the "
                      "log of one that fails.",
                  .examples = {{"Test an app", "keelson test --name shop -n shop"}},
                  .flags = {app_flag(arguments->common.app, "The app"),
                            only_flag(arguments->options.only, "Test this component, and no other")},
                  .validate = [arguments] { return validate(arguments->common.app); },
                  .run = [arguments] { return run_test(*arguments); }};
  command.add(operation_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
