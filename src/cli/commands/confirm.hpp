#pragma once

#include <string>

#include "cli/parse/command.hpp"

namespace keelson::cli {

Flag confirm_flag(bool& confirm);

// An error if --confirm is given and nobody could answer.
Result<> validate_confirm(bool confirm);

// Asks on the terminal. Anything but yes is an error.
Result<> ask_to_go_on(const std::string& question);

}  // namespace keelson::cli
