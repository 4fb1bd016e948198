#pragma once

#include <map>
#include <set>
#include <string>

#include "cluster/get_many.hpp"
#include "manifest/catalog.hpp"

namespace keelson::engine {

using LiveNamespaces = std::map<std::string, cluster::LiveObject>;

// The namespace that the object is, or is in.
const cluster::LiveObject& namespace_of(const LiveNamespaces& namespaces, const ObjectKey& key);

// What can be read before the bundle is understood, all in one round trip.
struct ClusterInfo {
  Catalog served;
  Objects webhook_configurations;  // None if they may not be listed.
  LiveNamespaces namespaces;
};

Result<ClusterInfo> read_cluster_info(cluster::Api& api, const std::set<std::string>& namespaces);

// The namespaces that objects name or are, and the default one.
std::set<std::string> namespaces_of(const Objects& objects, const std::string& default_ns);

}  // namespace keelson::engine
