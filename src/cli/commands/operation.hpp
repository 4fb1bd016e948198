#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/flags/shared_flags.hpp"
#include "keelson/client.hpp"

// What the commands that change a cluster have in common.
namespace keelson::cli {

struct OperationFlags {
  Connection connection;
  AppName app;
  OutputFlags output;
  Duration timeout = 10min;
  std::string trace;                                   // A file.
  Instant started = std::chrono::steady_clock::now();  // The timeout counts from here.

  void restart_clock() { started = std::chrono::steady_clock::now(); }

  std::chrono::milliseconds timeout_ms() const {
    return std::chrono::ceil<std::chrono::milliseconds>(timeout);
  }
  LoadOptions load_options() const { return {.app = app, .timeout = timeout_ms()}; }

  // The options, with the app and the timeout filled in.
  template <class Options>
  Options complete(Options options) const {
    options.app = app;
    options.timeout = timeout_ms();
    return options;
  }
};

// --timeout, --trace, -n, and the flags for output and for the connection.
Flags operation_flags(OperationFlags& flags);

// --delete-crds, --delete-namespaces and --delete-claims.
Flags override_flags(Overrides& overrides);

// How to install: what apply and rollback share.
Flags install_flags(ApplyOptions& options);

// `word` starts as "none".
Flag dry_run_flag(std::string& word, std::string help);

// `word` starts as "strict".
Flag validation_flag(std::string& word);
FieldValidation validation_named(std::string_view word);

Flag rebuild_record_flag(bool& rebuild);
Flag no_hooks_flag(bool& no_hooks);

// The value of --dry-run.
DryRun dry_run_named(std::string_view word);

// What ends each line of its results.
std::string suffix_of(DryRun dry_run);

// Refuses a malformed name or option before anything is read.
Result<> validate(const AppName& app, const ApplyOptions& options = {});

// Refuses a selector that would have the rest of an app pruned.
Result<> validate_selection(const Inputs& inputs, const AppName& app, const ApplyOptions& options);

// An operation that was refused before it began.
Outcome refused(const Diagnostics& diagnostics, const Control& control);

// "app shop/web in context live (URL)"
std::string destination_of(const Client& client, const AppName& app);

// The line that says what is about to be changed, and where.
std::string announcement(const Client& client, const AppName& app);

using OperationCall = std::function<Outcome(Client&, const Control&)>;

// Connects, says what it will change, shows the operation's progress and outcome, and stops it on Ctrl-C.
Outcome perform(const OperationFlags& flags, std::string_view name, const OperationCall& operation,
                const report::Options& options);

// The same, giving the exit code. Only a dry run has a `suffix`.
int run_operation(const OperationFlags& flags, std::string_view name, const OperationCall& operation,
                  std::string suffix = {});

// Reports an operation that does not get as far as connecting.
Outcome report_refusal(const OperationFlags& flags, std::string_view name, Outcome outcome);

inline int exit_code_of(const Outcome& outcome) { return outcome.succeeded() ? kSuccess : kFailure; }

}  // namespace keelson::cli
