#pragma once

#include <string>

#include "cli/command.hpp"

namespace keelson::cli {

// `program` is what the user types to start keelson, and `typed` that with the command's words.
std::string help_text(const Command& command, const std::string& program, const std::string& typed);

}  // namespace keelson::cli
