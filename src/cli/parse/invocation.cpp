#include "cli/parse/invocation.hpp"

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "cli/parse/flag_parser.hpp"
#include "cli/parse/foreign_flags.hpp"
#include "cli/parse/spelling.hpp"
#include "cli/parse/values.hpp"

namespace keelson::cli {
namespace {

using Words = std::vector<std::string>;

// Empty if the word is neither a misspelling nor the start of any candidate.
std::string did_you_mean(const std::string& word, const Words& candidates) {
  std::optional<std::string> meant = closest(word, candidates);
  for (const std::string& candidate : candidates) {
    if (!meant && word.size() > 2 && candidate.starts_with(word)) meant = candidate;
  }
  return meant ? format("did you mean `{}`?", *meant) : "";
}

Words subcommand_names(const Command& parent) {
  Words names;
  names.reserve(parent.subcommands.size());
  for (const Command& child : parent.subcommands) names.push_back(child.name);
  return names;
}

Result<const Command*> find_subcommand(const Command& parent, const std::string& word) {
  const auto found = std::ranges::find(parent.subcommands, word, &Command::name);
  if (found != parent.subcommands.end()) return &*found;
  std::string help = instead_of_command(word);
  for (const Command& child : parent.subcommands) {
    if (includes(subcommand_names(child), word)) help = format("did you mean `{} {}`?", child.name, word);
  }
  // The table of foreign flags is about the outermost commands.
  if (help.empty() || parent.name != "keelson") help = did_you_mean(word, subcommand_names(parent));
  return misuse(format("unknown command \"{}\"", word), help);
}

struct SortedWords {
  Words flags, positionals, after_dashes;
};

// Follows the command's words down from the root, and sorts the others by what they are.
Result<SortedWords> sort_words(const Words& arguments, Invocation& invocation) {
  SortedWords words;
  for (auto next = arguments.begin(); next != arguments.end();) {
    const std::string& word = *next++;
    const Command& command = *invocation.command;
    const bool at_root = invocation.path.empty();
    if (word == "--") {
      words.after_dashes.assign(next, arguments.end());
      break;
    }
    if (word == "--help" || word == "-h" || (word == "help" && !command.subcommands.empty())) {
      invocation.wants_help = true;
    } else if (looks_like_flag(word) && !(at_root && word == "--version")) {
      // It would otherwise be read as a letter and its value: `-name` as `-n ame`.
      if (const std::string mended = "-" + word.substr(0, word.find('='));
          find_flag(command, mended) != nullptr)
        return misuse(mended.substr(1) + " needs two dashes", format("did you mean `{}`?", mended));
      words.flags.push_back(word);
      if (flag_awaiting_value(command, word) == nullptr) continue;
      if (next == arguments.end()) return misuse(word + " needs a value");
      words.flags.push_back(*next++);
    } else if (command.subcommands.empty()) {
      words.positionals.push_back(word);
    } else {
      const auto child = find_subcommand(command, word == "--version" ? "version" : word);
      if (!child) return child.error();
      invocation.command = *child;
      invocation.path.push_back((*child)->name);
    }
  }
  return words;
}

Result<> check_unknown_flag(const Invocation& invocation, const std::string& word) {
  const Command& command = *invocation.command;
  const std::string name = join(invocation.path, " ");
  if (const auto foreign = find_foreign_flag(name, word)) {
    if (foreign->harmless) return {};
    return misuse(format("`{}` does not take {}", name, foreign->spelling), foreign->instead);
  }
  const std::string spelling = word.substr(0, word.find('='));
  Words spellings;
  for (const Flag& flag : command.flags) {
    if (!flag.hidden) spellings.push_back("--" + flag.name);
  }
  return misuse("unknown flag " + spelling, did_you_mean(spelling, spellings));
}

// For a flag or a positional.
Result<> assign_choice(const auto& argument, const std::string& value, const std::string& label) {
  if (!argument.choices.empty() && !includes(argument.choices, value)) {
    const auto foreign = find_foreign_flag({}, format("{}={}", label, value));
    return misuse(format("{} takes one of {}, not \"{}\"", label, join(argument.choices, ", "), value),
                  foreign ? foreign->instead : did_you_mean(value, argument.choices));
  }
  return assign(argument.target, value, label);
}

Result<> assign_flag(const Flag& flag, const Words& values) {
  const std::string label = "--" + flag.name;
  if (flag.required && values.empty()) return misuse(label + " is required");
  for (const std::string& value : values) {
    if (flag.refuses_empty && value.empty())
      return misuse(label + " is empty", "give it a value, or leave it out");
    // The values are not quoted, as a URL may hold a password.
    if (!flag.instead_of_two.empty() && value != values.front())
      return misuse(label + " is given twice, with different values", flag.instead_of_two);
    if (auto assigned = assign_choice(flag, value, label); !assigned) return assigned;
  }
  return {};
}

// Gives the flags that were typed.
Result<Flags> assign_flags(const Invocation& invocation, const Words& words) {
  const Flags& flags = invocation.command->flags;
  const auto parsed = parse_flags(flags, words);
  if (!parsed) return parsed.error();
  for (const std::string& word : parsed->unknown) {
    if (auto excused = check_unknown_flag(invocation, word); !excused) return excused.error();
  }
  Flags typed;
  for (std::size_t i = 0; i < flags.size(); ++i) {
    if (auto assigned = assign_flag(flags[i], parsed->values[i]); !assigned) return assigned.error();
    if (!parsed->values[i].empty()) typed.push_back(flags[i]);
  }
  return typed;
}

Result<> require_name(const Command& command, const Flags& typed) {
  const Flag* name = find_flag(command, "--name");
  const Flag* plan = find_flag(command, "--plan");
  const auto is_given = [](const Flag* flag) { return flag != nullptr && !default_of(flag->target).empty(); };
  if (name == nullptr || is_given(name) || is_given(plan)) return {};
  for (const Flag& flag : typed) {
    if (flag.needs_name && *std::get<bool*>(flag.target))
      return misuse(format("--{} works from the record of a named app", flag.name), "give --name APP");
  }
  return {};
}

Result<> check_exclusions(const Flags& typed) {
  for (const Flag& flag : typed) {
    const auto* is_on = std::get_if<bool*>(&flag.target);
    const auto other = std::ranges::find_first_of(typed, flag.excludes, {}, &Flag::name);
    if (other != typed.end() && (is_on == nullptr || **is_on))
      return misuse(format("--{} does not go with --{}", other->name, flag.name), flag.why_excluded);
  }
  return {};
}

Diagnostic explain_extra_word(const Command& command, const std::string& word) {
  std::string help;
  const auto takes_it = [&](const Flag& flag) { return flag.bare_value && includes(flag.choices, word); };
  if (word == "true" || word == "false" || std::ranges::any_of(command.flags, takes_it)) {
    help = format("join a switch to its value with `=`, as in --flag={}", word);
  } else if (command.after_dashes != nullptr) {
    help = "put `--` before a command to run";
  } else if (find_flag(command, "--filename") != nullptr) {
    const bool may_be_app = find_flag(command, "--name") != nullptr && word.find_first_of("./") == word.npos;
    help = may_be_app ? "put -f before each file or folder, and --name before an app"
                      : "put -f before each file or folder";
  } else if (find_flag(command, "--name") != nullptr) {
    help = format("did you mean `--name {}`?", word);
  }
  return misuse(format("unexpected argument \"{}\"", word), help);
}

Result<> assign_positionals(const Command& command, const Words& words) {
  auto next = words.begin();
  for (const Positional& positional : command.positionals) {
    if (next == words.end() && positional.required) return misuse(positional.name + " is required");
    while (next != words.end()) {
      if (auto assigned = assign_choice(positional, *next++, positional.name); !assigned) return assigned;
      if (!std::holds_alternative<Words*>(positional.target)) break;
    }
  }
  if (next != words.end()) return explain_extra_word(command, *next);
  return {};
}

Result<> fill_in(Invocation& invocation, const Words& arguments) {
  auto words = sort_words(arguments, invocation);
  if (!words) return words.error();
  if (invocation.wants_help) return {};

  const Command& command = *invocation.command;
  if (!command.run)
    return misuse("a command is required", "give one of " + join(subcommand_names(command), ", "));
  if (command.after_dashes != nullptr) {
    *command.after_dashes = words->after_dashes;
  } else {
    for (const std::string& word : words->after_dashes) words->positionals.push_back(word);
  }
  const auto typed = assign_flags(invocation, words->flags);
  if (!typed) return typed.error();
  if (auto fit = check_exclusions(*typed); !fit) return fit;
  if (auto assigned = assign_positionals(command, words->positionals); !assigned) return assigned;
  if (command.fill_defaults) invocation.errors = command.fill_defaults();
  if (!invocation.errors.empty()) return {};
  if (auto named = require_name(command, *typed); !named) return named;
  return command.validate ? command.validate() : Result<>{};
}

}  // namespace

Invocation read_command_line(const Command& root, const Words& arguments) {
  Invocation invocation{.command = &root, .wants_help = arguments.empty()};
  if (auto filled = fill_in(invocation, arguments); !filled) invocation.misuse = filled.error();
  return invocation;
}

}  // namespace keelson::cli
