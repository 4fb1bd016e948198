#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/commands/operation.hpp"

// What apply and rollback have in common.
namespace keelson::cli {

struct ApplyingFlags {
  OperationFlags common;
  ApplyOptions options;
  std::string dry_run = "none";
  std::string plan;  // A file.
  bool confirm = false;
};

// --confirm and --plan. Add them after the command's other flags.
void add_review_flags(Command& command, ApplyingFlags& flags);

Result<> validate_applying(const ApplyingFlags& flags);

// What the command does where no saved plan says it.
struct Applier {
  std::string_view name;
  std::function<Outcome(Client&, const ApplyOptions&, const Control&)> run;
  std::function<Review(Client&, const ApplyOptions&, const Control&)> review;
};

// Runs it at once, or from a saved plan, or from a plan that it has shown and had confirmed.
Outcome carry_out(const ApplyingFlags& given, const Applier& applier);

}  // namespace keelson::cli
