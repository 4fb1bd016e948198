#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/time.hpp"
#include "keelson/diagnostic.hpp"

namespace keelson::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kMisuse = 2;

// As a shell reports them, for a command that keelson starts.
inline constexpr int kCannotStart = 126;
inline constexpr int kCommandNotFound = 127;
inline constexpr int kEndedBySignal = 128;

// Where a value goes. What it holds beforehand is the default; a list collects every occurrence.
using Target = std::variant<bool*, int*, Duration*, std::string*, std::vector<std::string>*,
                            std::optional<int>*, std::optional<std::string>*>;

struct Flag {
  std::string name;  // Without the dashes.
  char letter = 0;
  // Not needed for a boolean, a number, a duration or a choice. PATH, FILE, DIR and CHART complete as paths.
  std::string value_name;
  std::string help;
  Target target;
  std::vector<std::string> choices;
  std::optional<std::string> bare_value;  // What it means with no `=VALUE`, as kubectl's --dry-run allows.
  bool required = false;
  bool hidden = false;         // Accepted as other tools have it, but not advertised.
  bool refuses_empty = false;  // Leaving it out has a meaning that an unset variable must not get.
  bool needs_name = false;     // Switching it on would do nothing without --name.

  // Of a repeated flag the last value wins. Where that could cost data, two are refused with this advice.
  std::string instead_of_two;
  // The names of flags that it leaves no meaning, and why.
  std::vector<std::string> excludes;
  std::string why_excluded;
};

using Flags = std::vector<Flag>;

// A word that is not a flag. A list takes all that remain.
struct Positional {
  std::string name;  // "APP"
  std::string help;
  Target target;
  std::vector<std::string> choices;
  bool required = false;
};

struct Example {
  std::string purpose;
  std::string line;  // Starts with "keelson".
};

// All that parsing, help and completion know of a command. Targets point into state that `run` owns:
//
//   auto options = std::make_shared<Options>();
//   Command command{.name = "list", ..., .run = [options] { return list(*options); }};
//   command.add(connection_flags(options->connection));
struct Command {
  std::string name;
  std::string summary;      // One line, no full stop.
  std::string description;  // Optional paragraphs, which help wraps.
  std::vector<Example> examples;
  Flags flags;
  std::vector<Positional> positionals;
  std::vector<std::string>* after_dashes = nullptr;  // Receives `-- COMMAND...`.
  int misuse_code = kMisuse;
  int failure_code = kFailure;  // After an internal error.

  // Fills in from files what the flags left out. Errors are reported as a failure, and nothing more is
  // called.
  std::function<Diagnostics()> fill_defaults;

  // For rules that span flags. An error is reported as misuse, and `run` is not called.
  std::function<Result<>()> validate;
  std::function<int()> run;  // Returns the exit code. Empty for a command that only groups others.
  std::vector<Command> subcommands;

  void add(const Flags& more) { flags.insert(flags.end(), more.begin(), more.end()); }
};

inline Diagnostic misuse(std::string message, std::string help = {}) {
  return {.code = "usage", .message = std::move(message), .help = std::move(help)};
}

inline bool takes_value(const Flag& flag) {
  return !std::holds_alternative<bool*>(flag.target) && !flag.bare_value;
}

inline std::vector<std::string> names_of(const Flags& flags) {
  std::vector<std::string> names;
  names.reserve(flags.size());
  for (const Flag& flag : flags) names.push_back(flag.name);
  return names;
}

}  // namespace keelson::cli
