#include "client/cluster_guard.hpp"

#include <utility>

#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/object.hpp"

namespace keelson {
namespace {

cluster::Reply<Json> read_marker(cluster::Api& api) {
  return api.get({cluster::resources::kNamespaces, "", "kube-system"}, cluster::Detail::Metadata);
}

Diagnostic unreadable_id(const cluster::Error& error) {
  Diagnostic failed = cluster::explain(error, "read the cluster's id, the UID of Namespace kube-system");
  if (error.fault == cluster::Fault::Forbidden)
    failed.help = "get the right to get Namespace kube-system, or use another --context";
  return failed;
}

Diagnostic wrong_cluster(std::string message, const kube::Connected& connected, std::string help) {
  return {.code = "wrong-cluster",
          .message = std::move(message),
          .notes = {connected.context.empty()
                        ? format("the server is {}", connected.server)
                        : format("context {} leads to {}", connected.context, connected.server)},
          .help = std::move(help)};
}

Result<> expect_cluster_id(cluster::Api& api, const std::string& id, const kube::Connected& connected,
                           std::string help) {
  const auto marker = read_marker(api);
  if (!marker) return unreadable_id(marker.error());
  if (uid_of(*marker) == lowercase(id)) return {};
  return wrong_cluster(format("this is cluster {}, not {}", uid_of(*marker), id), connected, std::move(help));
}

}  // namespace

Result<> check_cluster_id(cluster::Api& api, const Connection& connection, const kube::Connected& connected) {
  if (connection.cluster_id.empty()) return {};
  return expect_cluster_id(
      api, connection.cluster_id, connected,
      "choose another context; if the cluster has been rebuilt, update `clusterId` or --cluster-id");
}

Result<ClusterIdentity> identify_cluster(cluster::Api& api, const Connection& connection,
                                         const kube::Connected& connected) {
  const auto marker = read_marker(api);
  if (!marker && marker.error().status != 403) return unreadable_id(marker.error());
  return ClusterIdentity{marker ? std::string{uid_of(*marker)} : "", connected.server, connection.context};
}

Result<> check_cluster(cluster::Api& api, const ClusterIdentity& planned, const kube::Connected& connected) {
  const std::string help =
      format("the plan was made for {}; choose the context that leads there", planned.server);
  if (!planned.id.empty()) return expect_cluster_id(api, planned.id, connected, help);
  if (planned.server == connected.server) return {};
  return wrong_cluster("this is another server than the plan's", connected, help);
}

}  // namespace keelson
