#include "sources/charts/template_text.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>

#include "base/text.hpp"

namespace keelson::sources {
namespace {

using Tokens = std::vector<std::string_view>;

std::string_view unquoted(std::string_view text) {
  text = trim(text.substr(0, text.find(" #")));
  const bool is_quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return is_quoted ? text.substr(1, text.size() - 2) : text;
}

// The words of an action, without parentheses and the dashes that trim.
Tokens tokens_of(std::string_view action) {
  constexpr std::string_view kGaps = " \t\r\n()";
  Tokens tokens;
  for (auto start = action.find_first_not_of(kGaps); start != std::string_view::npos;) {
    const auto end = action.find_first_of(kGaps, start);
    if (const auto token = action.substr(start, end - start); token != "-") tokens.push_back(token);
    start = action.find_first_not_of(kGaps, end);
  }
  return tokens;
}

// Follows the actions of a template from its top.
class OpenBlocks {
 public:
  void take(const Tokens& action) {
    if (action.empty()) return;
    const std::string_view verb = action.front();
    if (verb == "if" || verb == "with" || verb == "range" || verb == "define" || verb == "block") {
      blocks_.push_back({.dot = blocks_.back().dot});
      enter(action);
    } else if (verb == "else" && blocks_.size() > 1) {
      turn_round();
      if (action.size() > 1) enter({action.begin() + 1, action.end()});
    } else if (verb == "end" && blocks_.size() > 1) {
      blocks_.pop_back();
    } else if (action.size() == 3 && action[1] == ":=") {
      variables_[verb] = resolve(action[2]);
    }
  }

  std::vector<Guard> guards() const {
    std::vector<Guard> all;
    for (const Block& block : blocks_) {
      for (const auto* guards : {&block.passed_over, &block.own}) {
        std::ranges::copy_if(*guards, std::back_inserter(all),
                             [&](const Guard& guard) { return !includes(all, guard); });
      }
    }
    return all;
  }

 private:
  using Field = std::optional<std::string>;  // From the top, as in ".Values.a"; nothing if it is unknown.
  struct Block {
    Field dot;
    std::vector<Guard> passed_over, own;
    bool is_simple = false;  // Its condition is one value, perhaps negated.
  };

  Field resolve(std::string_view token) const {
    if (token.starts_with('.')) {
      const Field& dot = blocks_.back().dot;
      return dot ? Field{*dot + std::string{token == "." ? "" : token}} : std::nullopt;
    }
    const std::string_view name = token.substr(0, token.find('.'));
    const auto variable = variables_.find(name);
    if (variable == variables_.end() || !variable->second) return std::nullopt;
    return *variable->second + std::string{token.substr(name.size())};
  }

  void enter(const Tokens& action) {
    constexpr std::string_view kValues = ".Values.";
    const auto is_plain = [](std::string_view token) {
      return token == "and" || token == "not" || token[0] == '.' || token[0] == '$';
    };
    // Only in a conjunction does one value settle the matter.
    const bool is_conjunction = action[0] == "if" &&
                                std::all_of(action.begin() + 1, action.end(), is_plain) &&
                                std::ranges::search(action, Tokens{"not", "and"}).empty();
    Block& block = blocks_.back();
    for (std::size_t i = 1; i < action.size(); ++i) {
      const Field field = resolve(action[i]);
      if (!field || !field->starts_with(kValues)) continue;
      const auto needs = action[i - 1] == "not" ? Guard::Needs::False : Guard::Needs::True;
      block.own.push_back({field->substr(kValues.size()), is_conjunction ? needs : Guard::Needs::Unknown});
    }
    block.is_simple = is_conjunction && !includes(action, "and");
    if (action[0] != "if")
      block.dot = action[0] == "with" && action.size() == 2 ? resolve(action[1]) : std::nullopt;
  }

  void turn_round() {
    Block& block = blocks_.back();
    for (Guard& guard : block.own) {
      const auto opposite = guard.needs == Guard::Needs::True ? Guard::Needs::False : Guard::Needs::True;
      block.passed_over.push_back(
          {std::move(guard.value), block.is_simple ? opposite : Guard::Needs::Unknown});
    }
    block.own.clear();
    block.dot = blocks_[blocks_.size() - 2].dot;
  }

  std::vector<Block> blocks_{Block{.dot = ""}};
  std::map<std::string_view, Field> variables_{{"$", ""}};
};

}  // namespace

std::vector<int> lines_setting(std::string_view text, std::string_view key, std::string_view value,
                               Indent indent) {
  std::vector<int> lines;
  int number = 0;
  for (std::string_view line : split(text, '\n')) {
    ++number;
    if (indent == Indent::Any) line = trim(line);
    if (!line.starts_with(key) || !line.substr(key.size()).starts_with(':')) continue;
    if (unquoted(line.substr(key.size() + 1)) == value) lines.push_back(number);
  }
  return lines;
}

std::vector<Guard> guards_at(std::string_view text, int line) {
  std::size_t end = 0;
  for (int passed = 1; passed < line && end < text.size(); ++passed) {
    end = std::min(text.find('\n', end), text.size()) + 1;
  }
  OpenBlocks blocks;
  for (auto open = text.find("{{"); open < end;) {
    const bool is_comment =
        text.substr(open + 2).starts_with("/*") || text.substr(open + 2).starts_with("- /*");
    const auto close = text.find("}}", is_comment ? text.find("*/", open) : open + 2);
    if (close == std::string_view::npos) break;
    if (!is_comment) blocks.take(tokens_of(text.substr(open + 2, close - open - 2)));
    open = text.find("{{", close);
  }
  return blocks.guards();
}

}  // namespace keelson::sources
