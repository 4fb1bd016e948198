#include "sources/charts/capabilities.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::sources {
namespace {

// A CRD of v1beta1 is converted later, and may name one version in place of the list.
std::vector<std::string> versions_served_by(const Json& crd) {
  if (items_at(crd, "spec.versions").empty()) return {string_at(crd, "spec.version")};
  std::vector<std::string> names;
  for (const Json& version : items_at(crd, "spec.versions")) {
    if (bool_at(version, "served") == true) names.push_back(string_at(version, "name"));
  }
  return names;
}

}  // namespace

Capabilities::Capabilities(const Catalog& served) {
  for (const Resource& preferred : served.preferred()) {
    for (const std::string& version : served.versions_of(preferred.group_kind())) {
      resources_.insert(*served.find(preferred.group_kind(), version));
    }
  }
}

void Capabilities::add(const Object& object) {
  const std::string group = string_at(object.body, "spec.group");
  if (group.empty()) return;
  if (object.key == kinds::kApiService) {
    aggregated_.insert(format("{}/{}", group, text_at(object.body, "spec.version")));
  } else if (object.key == kinds::kCrd) {
    const GroupKind kind = kind_defined_by(object.body);
    std::erase_if(resources_, [&](const Resource& resource) { return resource.group_kind() == kind; });
    for (const std::string& version : versions_served_by(object.body)) {
      if (!version.empty()) resources_.insert(instances_of(object.body, version));
    }
  }
}

std::set<std::string> Capabilities::group_versions() const {
  std::set<std::string> names = aggregated_;
  for (const Resource& resource : resources_) names.insert(resource.api_version());
  return names;
}

std::map<std::string, std::vector<std::string>> Capabilities::by_group() const {
  std::map<std::string, std::vector<std::string>> names;
  for (const std::string& name : group_versions()) names[std::string{group_of(name)}].push_back(name);
  for (const Resource& resource : resources_)
    names[resource.group].push_back(format("{}/{}", resource.api_version(), resource.kind));
  return names;
}

const Resource* Capabilities::find(std::string_view api_version, std::string_view plural) const {
  const auto found = std::ranges::find_if(resources_, [&](const Resource& resource) {
    return resource.plural == plural && resource.api_version() == api_version;
  });
  return found != resources_.end() ? &*found : nullptr;
}

Json Capabilities::group_list() const {
  std::map<std::string, JsonArray> versions;
  for (const std::string& name : group_versions()) {
    if (group_of(name).empty()) continue;
    versions[std::string{group_of(name)}].push_back(
        JsonObject{{"groupVersion", name}, {"version", version_of(name)}});
  }
  JsonArray groups;
  for (const auto& [group, list] : versions) {
    groups.push_back(JsonObject{{"name", group}, {"versions", list}, {"preferredVersion", list.front()}});
  }
  return JsonObject{{"kind", "APIGroupList"}, {"apiVersion", "v1"}, {"groups", std::move(groups)}};
}

std::optional<Json> Capabilities::discovery_at(std::string_view path) const {
  if (path == "/api") return JsonObject{{"kind", "APIVersions"}, {"versions", to_array({"v1"})}};
  if (path == "/apis") return group_list();
  if (path != "/api/v1" && !path.starts_with("/apis/")) return std::nullopt;
  const std::string name{path.substr(path.find('/', 1) + 1)};
  JsonArray listed;
  for (const Resource& resource : resources_) {
    if (resource.api_version() != name) continue;
    listed.push_back(JsonObject{{"name", resource.plural},
                                {"kind", resource.kind},
                                {"namespaced", resource.namespaced},
                                {"verbs", to_array({"get", "list"})}});
  }
  if (listed.empty() && !aggregated_.contains(name)) return std::nullopt;
  return JsonObject{{"kind", "APIResourceList"},
                    {"apiVersion", "v1"},
                    {"groupVersion", name},
                    {"resources", std::move(listed)}};
}

}  // namespace keelson::sources
