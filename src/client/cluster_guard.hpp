#pragma once

#include "client/state.hpp"
#include "cluster/api.hpp"
#include "kube/connect.hpp"

namespace keelson {

// Fails unless the cluster has the id that the connection asks for. If that is none, nothing is sent.
Result<> check_cluster_id(cluster::Api& api, const Connection& connection, const kube::Connected& connected);

// An account that is confined to its namespaces may not read the id. The server's address then stands for it.
Result<ClusterIdentity> identify_cluster(cluster::Api& api, const Connection& connection,
                                         const kube::Connected& connected);

// Fails unless it is the cluster that a plan was made for.
Result<> check_cluster(cluster::Api& api, const ClusterIdentity& planned, const kube::Connected& connected);

}  // namespace keelson
