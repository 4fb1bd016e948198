#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.hpp"

namespace keelson {

// A kind at one version, with what is needed to address it.
struct Resource {
  std::string group, version, kind, plural;
  bool namespaced = true;
  bool listable = true;

  std::string api_version() const { return group.empty() ? version : group + "/" + version; }
  GroupKind group_kind() const { return {group, kind}; }
  auto operator<=>(const Resource&) const = default;
};

// What a cluster serves, or will serve once a bundle's CRDs are in.
class Catalog {
 public:
  // The first version added for a kind is its preferred one.
  void add(Resource resource);

  // Replaces what is known of the CRD's kind with its served versions, the stored one first.
  void define(const Json& crd);

  // The group's backend is down, so nothing can be said about its kinds.
  void mark_unknown(std::string group) { unknown_groups_.insert(std::move(group)); }

  // Null if it is not served.
  const Resource* find(const GroupKind& kind, std::string_view version) const;
  const Resource* find(const GroupKind& kind) const;
  const Resource* find(const Object& object) const { return find(object.key.group_kind(), object.version); }

  std::vector<std::string> versions_of(const GroupKind& kind) const;

  // Every kind once, at its preferred version.
  std::vector<Resource> preferred() const;

  const std::set<std::string>& unknown_groups() const { return unknown_groups_; }

 private:
  std::map<GroupKind, std::vector<Resource>> kinds_;
  std::set<std::string> unknown_groups_;
};

// The kind that a CRD defines.
GroupKind kind_defined_by(const Json& crd);
Resource instances_of(const Json& crd, std::string_view version);

}  // namespace keelson
