#include "manifest/selector.hpp"

#include <algorithm>
#include <cctype>
#include <cstddef>
#include <utility>

#include "base/text.hpp"

namespace keelson {
namespace {

bool is_label_character(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || contains("-_./", {&letter, 1});
}

class SelectorText {
 public:
  explicit SelectorText(std::string_view text) : rest_(trim(text)) {}

  bool done() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }

  bool take(std::string_view symbol) {
    if (!rest_.starts_with(symbol)) return false;
    rest_ = trim(rest_.substr(symbol.size()));
    return true;
  }

  // Empty if there is none here.
  std::string word() {
    const std::string_view found{rest_.begin(), std::ranges::find_if_not(rest_, is_label_character)};
    take(found);
    return std::string{found};
  }

 private:
  std::string_view rest_;
};

}  // namespace

Selector Selector::from_labels(const Json& labels) {
  Selector selector;
  for (const auto& entry : members_at(labels)) {
    selector.requirements_.push_back({std::string{entry.key()}, Test::In, {string_at(entry.value())}});
  }
  return selector;
}

Selector Selector::from_spec(const Json& spec) {
  Selector selector = from_labels(at(spec, "matchLabels"));
  for (const Json& expression : items_at(spec, "matchExpressions")) {
    const std::string_view name = text_at(expression, "operator");
    const Test test = name == "NotIn"          ? Test::NotIn
                      : name == "Exists"       ? Test::Exists
                      : name == "DoesNotExist" ? Test::DoesNotExist
                                               : Test::In;
    selector.requirements_.push_back({string_at(expression, "key"), test, strings_at(expression, "values")});
  }
  return selector;
}

Result<Selector> Selector::parse(std::string_view text) {
  SelectorText input{text};
  const auto expected = [&](std::string_view what) {
    const std::string place = input.done() ? "at its end" : format("before \"{}\"", input.rest());
    return Diagnostic{.code = "bad-selector",
                      .message = format("the label selector \"{}\" needs {} {}", text, what, place),
                      .help = "write it like `app=web,tier in (front,back),!canary`"};
  };
  Selector selector;
  while (!input.done()) {
    if (!selector.empty() && !input.take(",")) return expected("a comma");
    Requirement requirement{.test = input.take("!") ? Test::DoesNotExist : Test::Exists};
    requirement.key = input.word();
    if (requirement.key.empty()) return expected("a label's name");
    if (requirement.test == Test::Exists) {
      const bool differs = input.take("!=");
      if (differs || input.take("==") || input.take("=")) {
        requirement.test = differs ? Test::NotIn : Test::In;
        requirement.values.push_back(input.word());
      } else if (const bool excludes = input.take("notin"); excludes || input.take("in")) {
        requirement.test = excludes ? Test::NotIn : Test::In;
        if (!input.take("(")) return expected("`(`");
        do {
          requirement.values.push_back(input.word());
        } while (input.take(","));
        if (!input.take(")")) return expected("`)`");
      }
    }
    selector.requirements_.push_back(std::move(requirement));
  }
  return selector;
}

bool Selector::matches(const Json& labels) const {
  return std::ranges::all_of(requirements_, [&](const Requirement& requirement) {
    const Json* value = members_at(labels).if_contains(requirement.key);
    const bool listed = value != nullptr && includes(requirement.values, text_at(*value));
    switch (requirement.test) {
      case Test::In: return listed;
      case Test::NotIn: return !listed;
      case Test::Exists: return value != nullptr;
      case Test::DoesNotExist: return value == nullptr;
    }
    return false;
  });
}

std::string Selector::to_query() const {
  std::vector<std::string> terms;
  for (const auto& [key, test, values] : requirements_) {
    if (test == Test::Exists || test == Test::DoesNotExist) {
      terms.push_back((test == Test::Exists ? "" : "!") + key);
    } else if (values.size() == 1) {
      terms.push_back(format("{}{}{}", key, test == Test::In ? "=" : "!=", values.front()));
    } else {
      terms.push_back(format("{} {} ({})", key, test == Test::In ? "in" : "notin", join(values, ",")));
    }
  }
  return join(terms, ",");
}

}  // namespace keelson
