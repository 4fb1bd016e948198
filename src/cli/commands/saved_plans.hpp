#pragma once

#include <string>
#include <vector>

#include "cli/commands/operation.hpp"

namespace keelson::cli {

// --plan. It excludes all of the command's flags but those for connecting, for output, and `allowed`, so add
// it last.
void add_plan_flag(Command& command, std::string& file, std::string help, std::vector<std::string> allowed);

// Refuses a plan for another app or environment than the flags name.
Result<SavedPlan> read_plan(const std::string& file, const AppName& app);

}  // namespace keelson::cli
