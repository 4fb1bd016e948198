#include "schema/coerce.hpp"

#include <string>

#include "schema/keywords.hpp"

namespace keelson::schema {
namespace {

class UnknownFieldPruner {
 public:
  std::vector<InstancePath> removed;

  // An array that preserves unknown fields does so for its items, hence `preserving`.
  void visit(Json& value, const Json& node, bool preserving) {
    preserving = preserving || keywords::preserves_unknown(node);
    if (auto* members = value.if_object()) visit_members(*members, node, preserving);
    if (auto* items = value.if_array()) {
      for (std::size_t i = 0; i < items->size(); ++i) {
        path_.push_back({.into = PathStep::Into::Item, .index = i});
        visit((*items)[i], at(node, "items"), preserving);
        path_.pop_back();
      }
    }
  }

 private:
  void visit_members(JsonObject& members, const Json& node, bool preserving) {
    const bool is_resource = path_.empty() || keywords::is_embedded(node);
    std::vector<std::string> unknown;
    for (auto& entry : members) {
      if (is_resource && keywords::is_identity_field(entry.key())) continue;
      path_.push_back(keywords::step_to_member(node, entry.key()));
      if (const Json* child = keywords::node_of_member(node, entry.key())) {
        visit(entry.value(), *child, false);
      } else if (!preserving) {
        removed.push_back(path_);
        unknown.push_back(path_.back().name);
      }
      path_.pop_back();
    }
    for (const auto& name : unknown) members.stable_erase(name);
  }

  InstancePath path_;
};

bool is_unwanted_null(const Json& value, const Json& node) {
  return value.is_null() && node.is_object() && !keywords::is_nullable(node);
}

void fill_member_defaults(JsonObject& members, const Json& node) {
  for (const auto& property : members_at(node, "properties")) {
    if (const Json& fallback = at(property.value(), "default"); !fallback.is_null()) {
      members.emplace(property.key(), fallback);
    }
  }
  std::vector<std::string> nulls;
  for (auto& entry : members) {
    const Json* child = keywords::node_of_member(node, entry.key());
    if (child == nullptr) continue;
    fill_defaults(entry.value(), *child);
    if (is_unwanted_null(entry.value(), *child)) nulls.emplace_back(entry.key());
  }
  for (const auto& name : nulls) members.stable_erase(name);
}

}  // namespace

std::vector<InstancePath> prune_unknown(Json& instance, const Json& root) {
  UnknownFieldPruner pruner;
  pruner.visit(instance, root, false);
  return std::move(pruner.removed);
}

void fill_defaults(Json& value, const Json& node) {
  if (!node.is_object()) return;
  if (is_unwanted_null(value, node)) value = at(node, "default");
  if (auto* members = value.if_object()) fill_member_defaults(*members, node);
  if (auto* items = value.if_array()) {
    for (Json& item : *items) fill_defaults(item, at(node, "items"));
  }
}

}  // namespace keelson::schema
