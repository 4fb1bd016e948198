#include "cli/invocation.hpp"

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "cli/flag_parser.hpp"
#include "cli/values.hpp"

namespace keelson::cli {
namespace {

using Words = std::vector<std::string>;

bool looks_like_flag(std::string_view word) { return word.size() > 1 && word[0] == '-'; }

// Searches beneath the command too, since a flag may come before the command that it belongs to.
const Flag* find_flag(const Command& command, std::string_view spelling) {
  for (const Flag& flag : command.flags) {
    if (spelling == "--" + flag.name || spelling == std::string{'-', flag.letter}) return &flag;
  }
  for (const Command& child : command.subcommands) {
    if (const Flag* flag = find_flag(child, spelling)) return flag;
  }
  return nullptr;
}

// True of `--name`, `-f` and `-Rf`; not of `--name=x` or `-fx`.
bool value_follows(const Command& command, const std::string& word) {
  if (word.starts_with("--")) {
    const Flag* flag = find_flag(command, word);
    return flag != nullptr && takes_value(*flag);
  }
  for (std::size_t i = 1; i < word.size(); ++i) {
    const Flag* flag = find_flag(command, std::string{'-', word[i]});
    if (flag == nullptr) return false;
    if (takes_value(*flag)) return i + 1 == word.size();
  }
  return false;
}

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
      if (!value_follows(command, word)) continue;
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

Result<> assign_flag(const Flag& flag, const Words& values) {
  const std::string label = "--" + flag.name;
  if (flag.required && values.empty()) return misuse(label + " is required");
  for (const std::string& value : values) {
    if (flag.refuses_empty && value.empty())
      return misuse(label + " is empty", "give it a value, or leave it out");
    if (!flag.choices.empty() && !includes(flag.choices, value)) {
      return misuse(format("{} takes one of {}, not \"{}\"", label, join(flag.choices, ", "), value));
    }
    if (auto assigned = assign(flag.target, value, label); !assigned) return assigned;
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
      if (auto assigned = assign(positional.target, *next++, positional.name); !assigned) return assigned;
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
