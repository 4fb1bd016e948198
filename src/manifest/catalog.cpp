#include "manifest/catalog.hpp"

#include <algorithm>

namespace keelson {

GroupKind kind_defined_by(const Json& crd) {
  return {string_at(crd, "spec.group"), string_at(crd, "spec.names.kind")};
}

void Catalog::add(Resource resource) {
  if (find(resource.group_kind(), resource.version) != nullptr) return;
  auto& versions = kinds_[resource.group_kind()];
  versions.push_back(std::move(resource));
}

void Catalog::define(const Json& crd) {
  const GroupKind kind = kind_defined_by(crd);
  kinds_.erase(kind);
  for (const bool stored : {true, false}) {
    for (const Json& version : items_at(crd, "spec.versions")) {
      if (bool_at(version, "served") != true || bool_at(version, "storage").value_or(false) != stored)
        continue;
      add(instances_of(crd, text_at(version, "name")));
    }
  }
}

const Resource* Catalog::find(const GroupKind& kind, std::string_view version) const {
  const auto versions = kinds_.find(kind);
  if (versions == kinds_.end()) return nullptr;
  const auto found = std::ranges::find(versions->second, version, &Resource::version);
  return found == versions->second.end() ? nullptr : &*found;
}

const Resource* Catalog::find(const GroupKind& kind) const {
  const auto versions = kinds_.find(kind);
  return versions == kinds_.end() ? nullptr : &versions->second.front();
}

std::vector<std::string> Catalog::versions_of(const GroupKind& kind) const {
  std::vector<std::string> names;
  if (const auto versions = kinds_.find(kind); versions != kinds_.end()) {
    for (const Resource& resource : versions->second) names.push_back(resource.version);
  }
  return names;
}

std::vector<Resource> Catalog::preferred() const {
  std::vector<Resource> resources;
  resources.reserve(kinds_.size());
  for (const auto& [kind, versions] : kinds_) resources.push_back(versions.front());
  return resources;
}

Resource instances_of(const Json& crd, std::string_view version) {
  return {.group = string_at(crd, "spec.group"),
          .version = std::string{version},
          .kind = string_at(crd, "spec.names.kind"),
          .plural = string_at(crd, "spec.names.plural"),
          .namespaced = text_at(crd, "spec.scope") != "Cluster"};
}

}  // namespace keelson
