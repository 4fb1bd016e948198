#include "cli/help/completion.hpp"

#include <algorithm>
#include <filesystem>
#include <string_view>
#include <system_error>
#include <utility>
#include <variant>

#include "base/text.hpp"
#include "cli/parse/spelling.hpp"
#include "keelson/stack.hpp"
#include "sources/stack/components.hpp"

namespace keelson::cli {
namespace {

constexpr std::string_view kCompleteFiles = ":0\n";
constexpr std::string_view kNoFileCompletion = ":4\n";
constexpr std::string_view kCompleteFolders = ":16\n";

std::string candidate_line(std::string_view typed, std::string_view candidate,
                           std::string_view description = {}) {
  if (!candidate.starts_with(typed)) return {};
  return format("{}{}{}\n", candidate, description.empty() ? "" : "\t", description);
}

// A value's name says what it is, as in "PATH|GROUP".
std::string_view complete_paths(std::string_view value_name) {
  for (const std::string_view kind : split(value_name, '|')) {
    if (kind == "DIR") return kCompleteFolders;
    if (kind == "PATH" || kind == "FILE" || kind == "CHART") return kCompleteFiles;
  }
  return kNoFileCompletion;
}

std::string complete_choices(const std::vector<std::string>& choices, std::string_view typed) {
  std::string lines;
  for (const std::string& choice : choices) lines += candidate_line(typed, choice);
  return lines.append(kNoFileCompletion);
}

// The stack that the words name, or else the one here.
std::string stack_among(const std::vector<std::string>& words) {
  constexpr std::string_view kJoined = "--stack=";
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--stack" && i + 1 < words.size()) return words[i + 1];
    if (words[i].starts_with(kJoined)) return words[i].substr(kJoined.size());
  }
  return std::string{kStackFile};
}

// What can stand for a value of this name: empty unless it is COMPONENT or ENVIRONMENT.
std::vector<std::string> names_in_stack(std::string_view value_name, const std::string& path) {
  std::error_code ignored;
  // Reading a pipe or a terminal would hang the shell.
  const bool is_at_rest =
      std::filesystem::is_regular_file(path, ignored) || std::filesystem::is_directory(path, ignored);
  if (!is_at_rest || (value_name != "COMPONENT" && value_name != "ENVIRONMENT")) return {};
  const Stack stack = read_stack(path).value_or(Stack{});
  if (value_name == "ENVIRONMENT") return stack.environments;
  std::vector<std::string> names = sources::component_names(stack.sources);
  names.insert(names.end(), stack.disabled.begin(), stack.disabled.end());
  return names;
}

std::string complete_values(const Flag& flag, std::string_view typed, const std::string& stack) {
  if (const auto names = names_in_stack(flag.value_name, stack); !names.empty())
    return complete_choices(names, typed);
  if (std::holds_alternative<bool*>(flag.target)) return complete_choices({"true", "false"}, typed);
  if (!flag.choices.empty()) return complete_choices(flag.choices, typed);
  return std::string{complete_paths(flag.value_name)};
}

std::string complete_flags(const Command& command, std::string_view typed, const std::string& stack) {
  if (const std::size_t equals = typed.find('='); equals != std::string_view::npos) {
    const Flag* flag = find_flag(command, typed.substr(0, equals));
    return flag != nullptr ? complete_values(*flag, typed.substr(equals + 1), stack)
                           : std::string{kNoFileCompletion};
  }
  std::string lines;
  for (const Flag& flag : command.flags) {
    if (flag.hidden) continue;
    lines += candidate_line(typed, "--" + flag.name, flag.help);
    if (flag.letter != 0) lines += candidate_line(typed, std::string{'-', flag.letter}, flag.help);
  }
  return lines.append(candidate_line(typed, "--help", "Describe this command")).append(kNoFileCompletion);
}

std::string complete_words(const Command& command, std::size_t position, std::string_view typed,
                           const std::string& stack) {
  if (position < command.positionals.size()) {
    const Positional& positional = command.positionals[position];
    return complete_choices(
        positional.choices.empty() ? names_in_stack(positional.name, stack) : positional.choices, typed);
  }
  std::string lines;
  for (const Command& child : command.subcommands) {
    if (position == 0) lines += candidate_line(typed, child.name, child.summary);
  }
  return lines.append(kNoFileCompletion);
}

}  // namespace

std::string complete(const Command& root, std::vector<std::string> words) {
  if (words.empty()) words.emplace_back();
  const std::string typed = std::move(words.back());
  words.pop_back();

  const std::string stack = stack_among(words);
  const Command* command = &root;
  std::size_t position = 0;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") return std::string{kCompleteFiles};
    if (looks_like_flag(*word)) {
      const Flag* flag = flag_awaiting_value(*command, *word);
      if (flag != nullptr && ++word == words.end()) return complete_values(*flag, typed, stack);
    } else if (const auto child = std::ranges::find(command->subcommands, *word, &Command::name);
               child != command->subcommands.end()) {
      command = &*child;
    } else if (*word != "help") {
      ++position;
    }
  }
  return typed.starts_with('-') ? complete_flags(*command, typed, stack)
                                : complete_words(*command, position, typed, stack);
}

}  // namespace keelson::cli
