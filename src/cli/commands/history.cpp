#include <memory>

#include "cli/commands/commands.hpp"
#include "cli/commands/inspection.hpp"
#include "report/app_report.hpp"
#include "report/json_forms.hpp"

namespace keelson::cli {
namespace {

int run_history(const OperationFlags& flags) {
  return run_inspection(
      flags, [&](Client& client, const Control& control, const report::Console& console) -> Result<int> {
        const auto app = client.history({flags.app, flags.timeout_ms()}, control);
        if (!app) return app.error();
        console.out.write(flags.output.format == "json" ? report::json_document(report::json_of(*app))
                                                        : report::render_history(*app, console.out.style));
        return kSuccess;
      });
}

}  // namespace

Command history_command() {
  const auto flags = std::make_shared<OperationFlags>();
  Command command{.name = "history",
                  .summary = "List the revisions of a named app",
                  .description = "The last ten are kept, and `keelson rollback` can apply any of them.",
                  .examples = {{"See what there is to roll back to", "keelson history --name shop -n shop"}},
                  .flags = {app_flag(flags->app, "The app")},
                  .validate = [flags] { return validate(flags->app); },
                  .run = [flags] { return run_history(*flags); }};
  command.add(inspection_flags(*flags));
  default_to_stack_app(command, flags->app);
  return command;
}

}  // namespace keelson::cli
