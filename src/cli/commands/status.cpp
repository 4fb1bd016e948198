#include <algorithm>
#include <memory>
#include <utility>

#include "cli/commands/commands.hpp"
#include "cli/commands/inspection.hpp"
#include "report/app_report.hpp"
#include "report/json_forms.hpp"

namespace keelson::cli {
namespace {

struct StatusArguments {
  OperationFlags common{.timeout = 0s};
  bool watch = false, all_namespaces = false, fail_on_drift = false;
  std::vector<std::string> only;
};

bool passes(const AppStatus& status, const StatusArguments& arguments) {
  return status.healthy() && !(arguments.fail_on_drift && status.drifted());
}

Result<int> show_statuses(const StatusArguments& arguments, Client& client, const Control& control,
                          const report::Console& console) {
  const OutputFlags& output = arguments.common.output;
  const auto statuses =
      client.list_statuses({.all_namespaces = true, .timeout = arguments.common.timeout_ms()}, control);
  if (!statuses) return statuses.error();
  if (output.format == "json") {
    JsonArray apps;
    for (const AppStatus& status : *statuses) apps.emplace_back(report::json_of(status));
    console.out.write(
        report::json_document(JsonObject{{"healthy", std::ranges::all_of(*statuses, &AppStatus::healthy)},
                                         {"drifted", std::ranges::any_of(*statuses, &AppStatus::drifted)},
                                         {"apps", std::move(apps)}}));
  } else if (!statuses->empty()) {
    console.out.write(report::render_statuses(*statuses, output.options().verbosity, console.out.style));
  } else if (!output.quiet) {
    console.err.write("There are no apps in any namespace.\n");
  }
  return std::ranges::all_of(*statuses, [&](const AppStatus& one) { return passes(one, arguments); })
             ? kSuccess
             : kFailure;
}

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
  // Quiet output explains only what is unhealthy.
  if (output.quiet && last->healthy() && !passes(*last, arguments))
    console.err.write(report::render_statuses({*last}, report::Verbosity::Quiet, console.err.style));
  return passes(*last, arguments) ? kSuccess : kFailure;
}

}  // namespace

Command status_command() {
  const auto arguments = std::make_shared<StatusArguments>();
  const auto show = [arguments](Client& client, const Control& control, const report::Console& console) {
    return (arguments->all_namespaces ? show_statuses : show_status)(*arguments, client, control, console);
  };
  Command command{.name = "status",
                  .summary = "Show the health and drift of a named app",
                  .description =
                      "It compares the cluster with the app's latest revision, explains whatever is not "
                      "ready, and writes nothing. The exit code is 1 if the app is unhealthy; drift alone "
                      "does not make it so, unless you pass --fail-on-drift.",
                  .examples = {{"See how an app is", "keelson status --name shop -n shop"},
                               {"Follow it until Ctrl-C", "keelson status --name shop -n shop --watch"},
                               {"Check every app for drift", "keelson status -A --fail-on-drift"}},
                  .flags = {app_flag(arguments->common.app, "The app"),
                            only_flag(arguments->only, "Look at this component, and no other"),
                            {.name = "watch",
                             .letter = 'w',
                             .help = "Go on showing changes, until Ctrl-C or the timeout",
                             .target = &arguments->watch},
                            {.name = "all-namespaces",
                             .letter = 'A',
                             .help = "Look at every app of the cluster",
                             .target = &arguments->all_namespaces,
                             .excludes = {"name", "only", "watch"},
                             .why_excluded = "that is about one app"},
                            {.name = "fail-on-drift",
                             .help = "Exit 1 on drift too",
                             .target = &arguments->fail_on_drift}},
                  .validate = [arguments] { return validate(arguments->common.app); },
                  .run = [arguments, show] { return run_inspection(arguments->common, show); }};
  command.add(inspection_flags(arguments->common));
  default_to_stack_app(command, arguments->common.app, nullptr,
                       [arguments] { return arguments->all_namespaces; });
  return command;
}

}  // namespace keelson::cli
