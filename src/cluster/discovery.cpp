#include "cluster/discovery.hpp"

#include <array>

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::cluster {
namespace {

constexpr const char* kAggregatedDiscovery =
    "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList,"
    "application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json";

// A dead aggregated API may hang instead of failing.
constexpr Duration kLongestGroupLookup = 10s;
constexpr int kMostGroupLookups = 3;

// A server that stays unready for longer has some other trouble.
constexpr Duration kLongestStart = 20s;

bool can_list(const Json& resource) { return includes(strings_at(resource, "verbs"), "list"); }

void add_aggregated(const Json& list, Catalog& catalog) {
  for (const Json& group : items_at(list, "items")) {
    const std::string name = string_at(group, "metadata.name");
    for (const Json& version : items_at(group, "versions")) {
      if (text_at(version, "freshness") == "Stale") catalog.mark_unknown(name);
      for (const Json& resource : items_at(version, "resources")) {
        if (text_at(resource, "responseKind.kind").empty()) continue;
        catalog.add({.group = name,
                     .version = string_at(version, "version"),
                     .kind = string_at(resource, "responseKind.kind"),
                     .plural = string_at(resource, "resource"),
                     .namespaced = text_at(resource, "scope") == "Namespaced",
                     .listable = can_list(resource)});
      }
    }
  }
}

// Servers before 1.27 only name their group versions, preferred ones first.
void add_one_by_one(Api& api, const Json& list, Catalog& catalog) {
  std::vector<std::string> api_versions = strings_at(list, "versions");
  for (const Json& group : items_at(list, "groups")) {
    for (const Json& version : items_at(group, "versions")) {
      api_versions.push_back(string_at(version, "groupVersion"));
    }
  }
  std::vector<std::optional<std::vector<Resource>>> found(api_versions.size());
  for_each_index(api.loop(), found.size(), [&](std::size_t i) {
    const Work look_up = [&] {
      if (auto resources = discover_version(api, api_versions[i])) found[i] = std::move(*resources);
    };
    // The server answers for its own groups, so a slow one is a slow server, and not a dead API.
    if (is_built_in_group(group_of(api_versions[i]))) return look_up();
    // Nor is it a dead API if connections were being lost meanwhile.
    for (int tries = 0; tries < kMostGroupLookups; ++tries) {
      if (within(api.loop(), kLongestGroupLookup, look_up)) return;
      if (!api.outage() || api.outage()->fault != Fault::Unreachable) return;
    }
  });
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!found[i]) catalog.mark_unknown(std::string{group_of(api_versions[i])});
    for (Resource& resource : found[i].value_or(std::vector<Resource>{})) catalog.add(std::move(resource));
  }
}

}  // namespace

Reply<std::vector<Resource>> discover_version(Api& api, std::string_view api_version) {
  const std::string group{group_of(api_version)}, version{version_of(api_version)};
  const auto list = api.get_path((group.empty() ? "/api/" : "/apis/" + percent_encode(group) + "/") +
                                 percent_encode(version));
  std::vector<Resource> resources;
  if (failed_with(list, Fault::NotFound)) return resources;
  if (!list) return list.error();
  for (const Json& resource : items_at(*list, "resources")) {
    if (contains(text_at(resource, "name"), "/")) continue;  // A subresource.
    resources.push_back({group, version, string_at(resource, "kind"), string_at(resource, "name"),
                         bool_at(resource, "namespaced") == true, can_list(resource)});
  }
  return resources;
}

Result<Catalog> discover(Api& api) {
  const std::array<std::string, 2> roots{"/api", "/apis"};
  std::array<Reply<Response>, 2> replies;
  for_each_index(api.loop(), roots.size(), [&](std::size_t i) {
    replies[i] = api.send({.path = roots[i], .accept = kAggregatedDiscovery});
  });
  constexpr std::string_view kDoing = "discover the server's APIs";
  Catalog catalog;
  for (const auto& reply : replies) {
    if (!reply) return explain(reply.error(), kDoing);
    const Json list = parse_json(reply->body).value_or(nullptr);
    if (text_at(list, "kind") == "APIGroupDiscoveryList") {
      add_aggregated(list, catalog);
    } else if (!text_at(list, "kind").empty()) {
      add_one_by_one(api, list, catalog);
    } else {
      return explain(
          {Fault::Unusable, reply->status, api.cluster().address() + " is not a Kubernetes API server"},
          kDoing);
    }
  }
  return catalog;
}

Result<Catalog> discover_once_ready(Api& api) {
  within(api.loop(), kLongestStart, [&] { std::ignore = api.send({.path = "/readyz"}); });
  return discover(api);
}

}  // namespace keelson::cluster
