#include "schema/compare/limits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "schema/compare/pattern_proof.hpp"
#include "schema/compare/rule_proof.hpp"
#include "schema/formats.hpp"
#include "schema/keywords.hpp"
#include "schema/validate.hpp"

namespace keelson::schema {
namespace {

// One end of a range, turned so that a greater reach allows more.
struct RangeEnd {
  double reach = std::numeric_limits<double>::infinity();
  bool included = true;
  auto operator<=>(const RangeEnd&) const = default;
};

struct BoundKeyword {
  std::string_view name, exclusive;
  double direction;  // 1 for an upper bound, -1 for a lower one.
};

RangeEnd range_end(const Json& node, const BoundKeyword& keyword, bool integers_only) {
  const bool is_size = keyword.exclusive.empty();
  const auto value = keywords::number_at(node, keyword.name);
  if (!value) return is_size && keyword.direction < 0 ? RangeEnd{.reach = 0} : RangeEnd{};
  const RangeEnd end{*value * keyword.direction, is_size || bool_at(node, keyword.exclusive) != true};
  if (!integers_only) return end;
  return {.reach = end.included ? std::floor(end.reach) : std::ceil(end.reach) - 1};
}

std::string bound_text(const Json& node, const BoundKeyword& keyword) {
  const auto value = keywords::number_at(node, keyword.name);
  if (!value) return {};
  const bool open = !keyword.exclusive.empty() && bool_at(node, keyword.exclusive) == true;
  return format("{}{}", *value, open ? " (exclusive)" : "");
}

std::string describe_edit(std::string_view what, std::string_view before, std::string_view after) {
  if (before.empty()) return format("{} {} added", what, after);
  if (after.empty()) return format("{} {} removed", what, before);
  return format("{} changed from {} to {}", what, before, after);
}

std::string in_backticks(std::string_view text) { return text.empty() ? "" : format("`{}`", text); }

std::vector<std::string> missing_from(const std::vector<std::string>& others,
                                      std::vector<std::string> texts) {
  std::erase_if(texts, [&](const std::string& text) { return includes(others, text); });
  return texts;
}

std::vector<std::string> enum_choices(const Json& node) {
  std::vector<std::string> choices;
  for (const Json& choice : items_at(node, "enum")) choices.push_back(keywords::fingerprint(choice));
  return choices;
}

// The text of a CEL rule without the blanks that stand outside its string literals.
std::string rule_without_blanks(const Json& rule) {
  std::string text;
  char quote = 0;
  bool escaped = false;
  for (const char letter : text_at(rule, "rule")) {
    if (quote != 0 || !contains(" \t\r\n", {&letter, 1})) text += letter;
    if (!escaped && (letter == '"' || letter == '\'') && (quote == 0 || quote == letter)) {
      quote = quote == 0 ? letter : '\0';
    }
    escaped = !escaped && letter == '\\';
  }
  return text;
}

std::string rule_title(const Json& rule) {
  std::string title{trim(text_at(rule, text_at(rule, "message").empty() ? "rule" : "message"))};
  std::ranges::replace(title, '\n', ' ');
  return title;
}

class LimitComparison {
 public:
  LimitComparison(const Json& before, const Json& after) : before_(before), after_(after) {}

  CrdChanges run() {
    compare_enums();
    for (const BoundKeyword& keyword : {BoundKeyword{"minimum", "exclusiveMinimum", -1},
                                        {"maximum", "exclusiveMaximum", 1},
                                        {"minLength", {}, -1},
                                        {"maxLength", {}, 1},
                                        {"minItems", {}, -1},
                                        {"maxItems", {}, 1},
                                        {"minProperties", {}, -1},
                                        {"maxProperties", {}, 1}}) {
      compare_bound(keyword);
    }
    compare_factors();
    compare_patterns();
    compare_formats();
    if (every_choice_survives()) {
      for (CrdChange& change : changes_) change.risk = Risk::Harmless;
    }
    compare_nullability();
    compare_list_types();
    compare_map_types();
    compare_defaults();
    compare_rules();
    return std::move(changes_);
  }

 private:
  void note(std::string_view type, bool may_reject, std::string message) {
    changes_.push_back({.risk = may_reject ? Risk::MayReject : Risk::Harmless,
                        .type = std::string{type},
                        .message = std::move(message)});
  }

  // An enum can be tried out value by value.
  bool every_choice_survives() const {
    const auto& choices = items_at(before_, "enum");
    return !changes_.empty() && !choices.empty() && std::ranges::all_of(choices, [&](const Json& choice) {
      return !satisfies(choice, before_) || satisfies(choice, after_);
    });
  }

  void compare_enums() {
    const auto before = enum_choices(before_);
    const auto after = enum_choices(after_);
    if (before.empty() && after.empty()) return;
    if (before.empty()) return note("enum-added", true, "now limited to " + some_of(after, 8));
    if (after.empty()) return note("enum-removed", false, "no longer limited to a list of values");
    if (const auto lost = missing_from(after, before); !lost.empty()) {
      note("enum-narrowed", true, "no longer allows " + some_of(lost, 8));
    }
    if (const auto gained = missing_from(before, after); !gained.empty()) {
      note("enum-widened", false, "now also allows " + some_of(gained, 8));
    }
  }

  void compare_bound(const BoundKeyword& keyword) {
    const bool integers_only = keywords::type_of(before_) == "integer";
    const RangeEnd before = range_end(before_, keyword, integers_only);
    const RangeEnd after = range_end(after_, keyword, integers_only);
    if (before == after) return;
    note(after < before ? "bound-narrowed" : "bound-widened", after < before,
         describe_edit(keyword.name, bound_text(before_, keyword), bound_text(after_, keyword)));
  }

  void compare_factors() {
    const BoundKeyword keyword{"multipleOf", {}, 1};
    const auto before = keywords::number_at(before_, keyword.name);
    const auto after = keywords::number_at(after_, keyword.name);
    if (before == after) return;
    const bool was_stepped = before || keywords::type_of(before_) == "integer";
    const bool narrowed = after && (!was_stepped || std::fmod(before.value_or(1), *after) != 0);
    note(narrowed ? "bound-narrowed" : "bound-widened", narrowed,
         describe_edit(keyword.name, bound_text(before_, keyword), bound_text(after_, keyword)));
  }

  void compare_patterns() {
    const auto before = text_at(before_, "pattern");
    const auto after = text_at(after_, "pattern");
    if (before == after) return;
    const bool applies = !after.empty() && keywords::type_of(before_) != "integer";
    note("pattern-changed", applies && !pattern_includes(after, before),
         describe_edit("pattern", in_backticks(before), in_backticks(after)));
  }

  void compare_formats() {
    const auto before = text_at(before_, "format");
    const auto after = text_at(after_, "format");
    if (before != after)
      note("format-changed", is_checked_format(after) || has_narrow_number_format(after_),
           describe_edit("format", before, after));
  }

  void compare_nullability() {
    const bool before = keywords::is_nullable(before_);
    if (before == keywords::is_nullable(after_)) return;
    note("nullability-changed", before, before ? "may no longer be null" : "may now be null");
  }

  void compare_list_types() {
    const auto keys_of = [](const Json& node) {
      auto keys = strings_at(node, "x-kubernetes-list-map-keys");
      std::ranges::sort(keys);
      return keys;
    };
    const auto list_type = [&](const Json& node) -> std::string {
      const auto type = text_at(node, "x-kubernetes-list-type");
      if (type == "map") return "map by " + join(keys_of(node), " and ");
      return type == "set" ? "set" : "atomic";
    };
    const std::string before = list_type(before_);
    const std::string after = list_type(after_);
    if (before == after) return;
    // Items that differ in some keys differ in more keys too, and as wholes.
    const bool still_distinct = before.starts_with("map") &&
                                (after == "set" || missing_from(keys_of(after_), keys_of(before_)).empty());
    const bool may_repeat = after != "atomic" && !still_distinct && integer_at(before_, "maxItems") != 1;
    note("list-type-changed", may_repeat, describe_edit("list type", before, after));
  }

  void compare_map_types() {
    const auto type_of_map = [](const Json& node) {
      return std::string{text_at(node, "x-kubernetes-map-type") == "atomic" ? "atomic" : "granular"};
    };
    const std::string before = type_of_map(before_), after = type_of_map(after_);
    if (before != after) note("map-type-changed", false, describe_edit("map type", before, after));
  }

  void compare_defaults() {
    const auto default_of = [](const Json& node) {
      return at(node, "default").is_null() ? "" : keywords::fingerprint(at(node, "default"));
    };
    const std::string before = default_of(before_);
    const std::string after = default_of(after_);
    if (before != after) note("default-changed", false, describe_edit("default", before, after));
  }

  static std::vector<const Json*> rules_only_in(const Json& node, const Json& other) {
    std::vector<std::string> shared;
    for (const Json& rule : items_at(other, "x-kubernetes-validations")) {
      shared.push_back(rule_without_blanks(rule));
    }
    std::vector<const Json*> rules;
    for (const Json& rule : items_at(node, "x-kubernetes-validations")) {
      if (!includes(shared, rule_without_blanks(rule))) rules.push_back(&rule);
    }
    return rules;
  }

  void compare_rules() {
    auto gone = rules_only_in(before_, after_);
    for (const Json* rule : rules_only_in(after_, before_)) {
      const std::string title = rule_title(*rule);
      const bool may_reject = !rule_always_holds(text_at(*rule, "rule"), before_, after_);
      if (std::erase_if(gone, [&](const Json* old) { return rule_title(*old) == title; }) > 0) {
        note("rule-changed", may_reject, "CEL rule rewritten: " + title);
      } else {
        note("rule-added", may_reject, "CEL rule added: " + title);
      }
    }
    for (const Json* rule : gone) note("rule-removed", false, "CEL rule removed: " + rule_title(*rule));
  }

  const Json& before_;
  const Json& after_;
  CrdChanges changes_;
};

}  // namespace

CrdChanges compare_limits(const Json& before, const Json& after) {
  return LimitComparison{before, after}.run();
}

}  // namespace keelson::schema
