#include "schema/validate.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/text.hpp"
#include "base/utf8.hpp"
#include "schema/coerce.hpp"
#include "schema/formats.hpp"
#include "schema/keywords.hpp"

namespace keelson::schema {

class PatternCache {
 public:
  // A pattern that RE2 cannot compile is left for the server to judge.
  bool matches(std::string_view text, std::string_view pattern) {
    auto found = compiled_.find(pattern);
    if (found == compiled_.end()) {
      const std::string source{pattern};
      found = compiled_.try_emplace(source, source, RE2::Quiet).first;
    }
    return !found->second.ok() || RE2::PartialMatch({text.data(), text.size()}, found->second);
  }

 private:
  std::map<std::string, RE2, std::less<>> compiled_;
};

namespace {

bool is_of_type(const Json& value, std::string_view type) {
  if (type == "object") return value.is_object();
  if (type == "array") return value.is_array();
  if (type == "string") return value.is_string();
  if (type == "boolean") return value.is_bool();
  if (type == "number") return value.is_number();
  if (type == "integer") return integer_at(value).has_value();
  if (type == "int-or-string") return value.is_string() || integer_at(value).has_value();
  return true;
}

std::string type_with_article(std::string_view type) {
  if (type == "int-or-string") return "an integer or a string";
  return format("{} {}", contains("aio", type.substr(0, 1)) ? "an" : "a", type);
}

bool is_multiple_of(const Json& value, const Json& factor) {
  const auto whole = integer_at(value);
  const auto whole_factor = integer_at(factor);
  if (whole && whole_factor > 0) return *whole % *whole_factor == 0;
  const double quotient = value.to_number<double>() / factor.to_number<double>();
  return std::abs(quotient - std::round(quotient)) <= 1e-9 * std::abs(quotient);
}

// What must differ between the items of a set or of a list with keys.
std::string identity_in_list(const Json& item, const Json& list_node) {
  if (text_at(list_node, "x-kubernetes-list-type") == "set") return keywords::fingerprint(item);
  JsonArray keys;
  for (const Json& key : items_at(list_node, "x-kubernetes-list-map-keys")) {
    keys.push_back(member(item, text_at(key)));
  }
  return keywords::fingerprint(keys);
}

class ValidationWalk {
 public:
  ValidationWalk(PatternCache& patterns, KubeVersion release) : patterns_(patterns), release_(release) {}

  std::vector<Violation> violations, mistyped;

  void visit(const Json& value, const Json& node) {
    if (!node.is_object()) return;
    const auto type = keywords::type_of(node);
    if (!is_of_type(value, type) && !(value.is_null() && keywords::is_nullable(node))) {
      complain("must be " + type_with_article(type));
      // To an apply, null fits anywhere, and all numbers are alike.
      if (!value.is_null() && !(value.is_number() && type.starts_with("int")))
        mistyped.push_back(violations.back());
      return;
    }
    check_enum(value, items_at(node, "enum"));
    if (value.is_null()) return;
    if (value.is_string()) check_string(text_at(value), node);
    if (value.is_number()) check_number(value, node);
    if (value.is_array()) check_items(value.get_array(), node);
    if (value.is_object()) check_members(value.get_object(), node);
    check_junctors(value, node);
  }

 private:
  void complain(std::string problem) { violations.push_back({path_, std::move(problem)}); }

  void complain_of(PathStep step, std::string problem) {
    complain(std::move(problem));
    violations.back().path.push_back(std::move(step));
  }

  void descend(PathStep step, const Json& value, const Json& node) {
    path_.push_back(std::move(step));
    visit(value, node);
    path_.pop_back();
  }

  // The server lets null match no choice, not even null.
  void check_enum(const Json& value, const JsonArray& choices) {
    if (choices.empty() || (!value.is_null() && includes(choices, value))) return;
    std::vector<std::string> allowed;
    for (const Json& choice : choices) allowed.push_back(keywords::fingerprint(choice));
    if (value.is_null() || !includes(allowed, keywords::fingerprint(value))) {
      complain("must be one of " + some_of(allowed, 8));
    }
  }

  void check_size(std::size_t size, const Json& least, const Json& most, std::string_view unit) {
    const auto as_size = [](const Json& bound) {
      return static_cast<std::size_t>(std::max<std::int64_t>(integer_at(bound).value_or(0), 0));
    };
    if (size < as_size(least)) complain("must have at least " + count_of(as_size(least), unit));
    if (most.is_number() && size > as_size(most))
      complain("must have at most " + count_of(as_size(most), unit));
  }

  void check_string(std::string_view text, const Json& node) {
    check_size(count_characters(text), at(node, "minLength"), at(node, "maxLength"), "character");
    if (const auto pattern = text_at(node, "pattern");
        !pattern.empty() && !patterns_.matches(text, pattern)) {
      complain(format("must match `{}`", pattern));
    }
    if (const auto name = text_at(node, "format"); !name.empty() && !fits_format(text, name)) {
      complain(format("must have the format {}", name));
    }
  }

  void check_number(const Json& value, const Json& node) {
    const auto number = value.to_number<double>();
    if (release_ >= kChecksNumberFormats && !fits_number_format(number, node))
      complain(format("must be in the range of the format {}", text_at(node, "format")));
    if (const auto least = keywords::number_at(node, "minimum")) {
      const bool open = bool_at(node, "exclusiveMinimum") == true;
      if (open ? number <= *least : number < *least) {
        complain(format("must be {} {}", open ? "more than" : "at least", *least));
      }
    }
    if (const auto most = keywords::number_at(node, "maximum")) {
      const bool open = bool_at(node, "exclusiveMaximum") == true;
      if (open ? number >= *most : number > *most) {
        complain(format("must be {} {}", open ? "less than" : "at most", *most));
      }
    }
    if (const auto factor = keywords::number_at(node, "multipleOf");
        factor > 0 && !is_multiple_of(value, at(node, "multipleOf"))) {
      complain(format("must be a multiple of {}", *factor));
    }
  }

  void check_items(const JsonArray& items, const Json& node) {
    check_size(items.size(), at(node, "minItems"), at(node, "maxItems"), "item");
    const auto list_type = text_at(node, "x-kubernetes-list-type");
    std::set<std::string> seen;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const PathStep step{.into = PathStep::Into::Item, .index = i};
      descend(step, items[i], at(node, "items"));
      if (list_type != "set" && list_type != "map") continue;
      if (seen.insert(identity_in_list(items[i], node)).second) continue;
      const auto keys = strings_at(node, "x-kubernetes-list-map-keys");
      complain_of(step, keys.empty() ? "repeats an earlier item"
                                     : format("repeats the {} of an earlier item", join(keys, " and ")));
    }
  }

  void check_members(const JsonObject& members, const Json& node) {
    check_size(members.size(), at(node, "minProperties"), at(node, "maxProperties"), "field");
    for (const Json& name : items_at(node, "required")) {
      if (!members.contains(text_at(name))) complain_of({.name = string_at(name)}, "is required");
    }
    if (keywords::is_embedded(node) && !path_.empty()) check_embedded(members);
    for (const auto& entry : members) {
      const Json* child = keywords::node_of_member(node, entry.key());
      if (child == nullptr) continue;
      PathStep step = keywords::step_to_member(node, entry.key());
      if (bool_at(*child) == false) complain_of(step, "is not allowed");
      descend(std::move(step), entry.value(), *child);
    }
  }

  void check_embedded(const JsonObject& resource) {
    for (const auto* name : {"apiVersion", "kind"}) {
      const Json* value = resource.if_contains(name);
      if (value == nullptr || text_at(*value).empty())
        complain_of({.name = name}, "is required, as a string");
    }
    const Json* metadata = resource.if_contains("metadata");
    if (metadata != nullptr && !metadata->is_object() && !metadata->is_null()) {
      complain_of({.name = "metadata"}, "must be an object");
    }
  }

  bool passes(const Json& value, const Json& node) {
    ValidationWalk trial{patterns_, release_};
    trial.visit(value, node);
    return trial.violations.empty();
  }

  void check_junctors(const Json& value, const Json& node) {
    const auto passed = [&](const Json& branch) { return passes(value, branch); };
    for (const Json& branch : items_at(node, "allOf")) visit(value, branch);
    if (const auto& any = items_at(node, "anyOf"); !any.empty() && std::ranges::none_of(any, passed)) {
      complain("must match at least one alternative of anyOf");
    }
    if (const auto& one = items_at(node, "oneOf"); !one.empty() && std::ranges::count_if(one, passed) != 1) {
      complain("must match exactly one alternative of oneOf");
    }
    if (const Json& banned = at(node, "not"); banned.is_object() && passed(banned)) {
      complain("must not match the schema under `not`");
    }
  }

  PatternCache& patterns_;
  KubeVersion release_;
  InstancePath path_;
};

}  // namespace

Validator::Validator(Json root, KubeVersion release)
    : root_(std::move(root)), release_(release), patterns_(std::make_unique<PatternCache>()) {}
Validator::~Validator() = default;
Validator::Validator(Validator&&) noexcept = default;

Validation Validator::validate(Json instance) const {
  Validation result;
  result.unknown = prune_unknown(instance, root_);
  fill_defaults(instance, root_);
  ValidationWalk walk{*patterns_, release_};
  walk.visit(instance, root_);
  result.stored = std::move(instance);
  result.violations = std::move(walk.violations);
  result.mistyped = std::move(walk.mistyped);
  return result;
}

bool satisfies(const Json& value, const Json& node) {
  PatternCache patterns;
  ValidationWalk walk{patterns, newest_known_version()};
  walk.visit(value, node);
  return walk.violations.empty();
}

}  // namespace keelson::schema
