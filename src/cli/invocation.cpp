#include "cli/invocation.hpp"

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "cli/flag_parser.hpp"
#include "cli/spelling.hpp"
#include "cli/values.hpp"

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

Result<const Command*> find_subcommand(const Command& parent, const std::string& word) {
  Words names;
  for (const Command& child : parent.subcommands) {
    if (child.name == word) return &child;
    names.push_back(child.name);
  }
  return misuse(format("unknown command \"{}\"", word), did_you_mean(word, names));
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

Diagnostic explain_unknown_flag(const Command& command, const std::string& word) {
  const std::string spelling = word.substr(0, word.find('='));
  for (const Refusal& refusal : command.refusals) {
    if (spelling == "--" + refusal.name || spelling == "-" + refusal.name) {
      return misuse(format("`{}` does not take {}", command.name, spelling), refusal.instead);
    }
  }
  Words spellings;
  for (const Flag& flag : command.flags) {
    if (!flag.hidden) spellings.push_back("--" + flag.name);
  }
  return misuse("unknown flag " + spelling, did_you_mean(spelling, spellings));
}

// For a flag or a positional.
Result<> assign_choice(const auto& taker, const std::string& value, const std::string& label) {
  if (!taker.choices.empty() && !includes(taker.choices, value)) {
    return misuse(format("{} takes one of {}, not \"{}\"", label, join(taker.choices, ", "), value));
  }
  return assign(taker.target, value, label);
}

Result<> assign_flag(const Flag& flag, const Words& values) {
  const std::string label = "--" + flag.name;
  if (flag.required && values.empty()) return misuse(label + " is required");
  for (const std::string& value : values) {
    if (flag.refuses_empty && value.empty())
      return misuse(label + " is empty", "give it a value, or leave it out");
    if (auto assigned = assign_choice(flag, value, label); !assigned) return assigned;
  }
  return {};
}

Result<> assign_flags(const Command& command, const Words& words) {
  const auto parsed = parse_flags(command.flags, words);
  if (!parsed) return parsed.error();
  if (!parsed->unknown.empty()) return explain_unknown_flag(command, parsed->unknown.front());
  for (std::size_t i = 0; i < command.flags.size(); ++i) {
    if (auto assigned = assign_flag(command.flags[i], parsed->values[i]); !assigned) return assigned;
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
    help = "put -f before each file or folder";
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
  if (!command.run) return misuse("a command is required");
  if (command.after_dashes != nullptr) {
    *command.after_dashes = words->after_dashes;
  } else {
    for (const std::string& word : words->after_dashes) words->positionals.push_back(word);
  }
  if (auto assigned = assign_flags(command, words->flags); !assigned) return assigned;
  if (auto assigned = assign_positionals(command, words->positionals); !assigned) return assigned;
  if (command.fill_defaults) invocation.errors = command.fill_defaults();
  return command.validate && invocation.errors.empty() ? command.validate() : Result<>{};
}

}  // namespace

Invocation read_command_line(const Command& root, const Words& arguments) {
  Invocation invocation{.command = &root, .wants_help = arguments.empty()};
  if (auto filled = fill_in(invocation, arguments); !filled) invocation.misuse = filled.error();
  return invocation;
}

}  // namespace keelson::cli
