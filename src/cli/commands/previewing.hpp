#pragma once

#include <optional>
#include <string>

#include "cli/commands/operation.hpp"
#include "cli/flags/stack_flags.hpp"

// What plan and diff have in common.
namespace keelson::cli {

struct PreviewFlags {
  Inputs inputs;
  OperationFlags common;
  ApplyOptions options;
  std::string validation = "strict";
  std::string judge = "server";

  bool rollback = false;
  std::optional<int> revision;

  bool is_rollback() const { return rollback || revision; }
  ApplyOptions apply_options() const;
};

// Those of apply, so that a preview can be of the very command that will follow. All but those for output.
void add_preview_flags(Command& command, PreviewFlags& flags, const NeedsNoStack& needs_none = {});

Result<> validate_preview(const PreviewFlags& flags);

// Prints warnings and notes, and then the failures, on stderr.
void print_findings(const Diagnostics& diagnostics, const Outcome& outcome, const OutputFlags& output);

}  // namespace keelson::cli
