#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/inspection.hpp"
#include "report/app_report.hpp"
#include "report/json_forms.hpp"

namespace keelson::cli {
namespace {

struct StatusArguments {
  OperationFlags common{.timeout = 0s};
  bool watch = false;
  std::vector<std::string> only;
};

Result<int> show_status(const StatusArguments& arguments, Client& client, const Control& control,
                        const report::Console& console) {
  const OutputFlags& output = arguments.common.output;
  std::optional<AppStatus> shown;
  const auto show = [&](const AppStatus& status) {
    if (output.format == "json") {
      const Json value = report::json_of(status);
      return console.out.write(arguments.watch ? report::json_line(value) : report::json_document(value));
    }
    const std::string text = report::render_status(
        status, shown.value_or(AppStatus{}), output.options().verbosity, console.out.style, arguments.only);
    console.out.write(shown && !text.empty() ? "\n" + text : text);
    shown = status;
  };
  const InspectOptions options{arguments.common.app, arguments.common.timeout_ms(), arguments.only};
  const auto last =
      arguments.watch ? client.watch_status(options, show, control) : client.status(options, control);
  if (!last) return last.error();
  if (!arguments.watch) show(*last);
  return last->healthy() ? kSuccess : kFailure;
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  const auto show = [arguments](Client& client, const Control& control, const report::Console& console) {
    return show_status(*arguments, client, control, console);
  };
  Command command{.name = "status",
                  .summary = "Show the health and drift of a named app",
                  .description =
                      "It compares the cluster with the app's latest revision, explains whatever is not "
                      "ready, and writes nothing. The exit code is 1 if the app is unhealthy; drift alone "
                      "does not make it so.",
                  .examples = {{"See how an app is", "keelson status --name shop -n shop"},
                               {"Follow it until Ctrl-C", "keelson status --name shop -n shop --watch"}},
                  .flags = {app_flag(arguments->common.app, "The app"),
                            only_flag(arguments->only, "Look at this component, and no other"),
                            {.name = "watch",
                             .letter = 'w',
                             .help = "Go on showing changes, until Ctrl-C or the timeout",
                             .target = &arguments->watch}},
                  .validate = [arguments] { return validate(arguments->common.app); },
                  .run = [arguments, show] { return run_inspection(arguments->common, show); }};
  command.add(inspection_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app);
  return command;
}

}  // namespace keelson::cli
