#include "operator/hooks/kind_finder.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "manifest/kinds.hpp"

namespace keelson::modules {
namespace {

constexpr Duration kKindRememberedFor = 1min;

}  // namespace

std::optional<Resource> resource_named(const Json& discovery, std::string_view api_version,
                                       const std::string& name) {
  for (const Json& entry : items_at(discovery, "resources")) {
    const std::string kind = string_at(entry, "kind"), plural = string_at(entry, "name");
    const bool is_it = lowercase(kind) == name || plural == name || text_at(entry, "singularName") == name ||
                       includes(strings_at(entry, "shortNames"), name);
    if (!is_it || contains(plural, "/")) continue;
    return Resource{std::string{group_of(api_version)}, std::string{version_of(api_version)}, kind, plural,
                    bool_at(entry, "namespaced") == true};
  }
  return std::nullopt;
}

Result<Resource> KindFinder::find(const std::string& api_version, const std::string& kind) {
  const std::pair question{api_version, lowercase(kind)};
  const auto known = answers_.find(question);
  if (known != answers_.end() && api_.loop().now() < known->second.expires) return known->second.resource;
  const auto found =
      api_version.empty() ? look_everywhere(question.second) : look_in_version(api_version, question.second);
  if (!found) return found.error();
  if (!*found) {
    return Diagnostic{.code = "missing-kind",
                      .message = format("the kind {}{} is not served", kind,
                                        api_version.empty() ? "" : " (" + api_version + ")"),
                      .help = "check its spelling, or put its CRD under crds/ in a module that is enabled"};
  }
  answers_.insert_or_assign(question, Answer{**found, api_.loop().now() + kKindRememberedFor});
  return **found;
}

Result<Resource> KindFinder::find_afresh(const std::string& api_version, const std::string& kind) {
  answers_.erase({api_version, lowercase(kind)});
  return find(api_version, kind);
}

Result<std::optional<Resource>> KindFinder::look_in_version(const std::string& api_version,
                                                            const std::string& name) {
  const std::string_view group = group_of(api_version);
  const auto discovery = api_.get_path((group.empty() ? "/api/" : "/apis/" + percent_encode(group) + "/") +
                                       percent_encode(version_of(api_version)));
  if (failed_with(discovery, cluster::Fault::NotFound)) return std::optional<Resource>{};
  if (!discovery) return explain(discovery.error(), "discover " + api_version);
  return resource_named(*discovery, api_version, name);
}

Result<std::optional<Resource>> KindFinder::look_everywhere(const std::string& name) {
  const auto served = cluster::discover(api_);
  if (!served) return served.error();
  std::vector<Resource> resources = served->preferred();
  std::ranges::stable_partition(resources, is_built_in_group, &Resource::group);
  std::vector<std::string> api_versions;
  for (const Resource& resource : resources) {
    if (lowercase(resource.kind) == name || resource.plural == name) return std::optional{resource};
    const bool is_down = served->unknown_groups().contains(resource.group);
    if (!is_down && !includes(api_versions, resource.api_version()))
      api_versions.push_back(resource.api_version());
  }
  // A catalog has no short names.
  for (const std::string& api_version : api_versions) {
    if (auto found = look_in_version(api_version, name); !found || *found) return found;
  }
  return std::optional<Resource>{};
}

}  // namespace keelson::modules
