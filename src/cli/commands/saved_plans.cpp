#include "cli/commands/saved_plans.hpp"

#include <tuple>
#include <utility>

#include "base/text.hpp"

namespace keelson::cli {

void add_plan_flag(Command& command, std::string& file, std::string help, std::vector<std::string> allowed) {
  OperationFlags unused;
  for (std::string& name : names_of(operation_flags(unused))) allowed.push_back(std::move(name));
  allowed.insert(allowed.end(), {"name", "stack", "env"});
  std::vector<std::string> excluded = names_of(command.flags);
  std::erase_if(excluded, [&](const std::string& name) { return includes(allowed, name); });
  command.add({{.name = "plan",
                .value_name = "FILE",
                .help = std::move(help),
                .target = &file,
                .refuses_empty = true,
                .instead_of_two = "run the command once for each plan",
                .excludes = std::move(excluded),
                .why_excluded = "a saved plan says what is done; give that flag to `keelson plan`"}});
}

Result<SavedPlan> read_plan(const std::string& file, const AppName& app) {
  auto plan = SavedPlan::read(file);
  if (!plan) return plan;
  const AppName& planned = plan->diff().app;
  for (const auto& [what, given, saved] :
       {std::tuple{"environment", app.environment, planned.environment},
        std::tuple{"app", app.name, planned.name}, std::tuple{"namespace", app.ns, planned.ns}}) {
    if (given.empty() || given == saved) continue;
    return Diagnostic{.code = "wrong-plan",
                      .message = format("this plan is not for {} {}{}", what, given,
                                        saved.empty() ? "" : ", but for " + saved),
                      .where = {file}};
  }
  return plan;
}

}  // namespace keelson::cli
