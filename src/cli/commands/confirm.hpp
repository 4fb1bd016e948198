#pragma once

#include "cli/commands/operation.hpp"
#include "cli/parse/command.hpp"

namespace keelson::cli {

Flag confirm_flag(bool& confirm);

// An error if --confirm is given and nobody could answer.
Result<> validate_confirm(bool confirm);

// Names the app and the cluster that would change, and asks on the terminal. Anything but yes is an error.
Result<> ask_to_go_on(const OperationFlags& flags);

}  // namespace keelson::cli
