#pragma once

#include <compare>
#include <string>

namespace keelson {

struct GroupKind {
  std::string group;  // Empty for the core group.
  std::string kind;
  auto operator<=>(const GroupKind&) const = default;
};

// No API version here: one stored object can be served under several.
struct ObjectKey {
  std::string group;
  std::string kind;
  std::string ns;  // Empty for a cluster-scoped object.
  std::string name;

  GroupKind group_kind() const { return {group, kind}; }
  auto operator<=>(const ObjectKey&) const = default;
};

// "Deployment.apps"
std::string to_string(const GroupKind& kind);

// "Deployment shop/web", or "Namespace shop"
std::string to_string(const ObjectKey& key);

// "deployment.apps/web", as kubectl prints it.
std::string kubectl_name(const ObjectKey& key);

}  // namespace keelson
