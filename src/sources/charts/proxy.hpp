#pragma once

#include <memory>
#include <string>

#include "os/http_server.hpp"
#include "os/runtime.hpp"
#include "sources/charts/cluster_view.hpp"

namespace keelson::sources {

// Serves a view of the cluster on loopback for as long as it lives, to those who know its random token.
// So helm needs none of the cluster's credentials.
class Proxy {
 public:
  static Result<std::unique_ptr<Proxy>> start(os::Runtime& runtime, const ClusterView& view);
  Proxy(os::Runtime& runtime, ClusterView view, os::Port listener);

  // The token is its path, because Kubernetes' clients send no bearer token without TLS.
  std::string url() const;
  std::string kubeconfig() const;

 private:
  void serve(os::Socket& socket);
  cluster::Response answer(const os::ReceivedRequest& request) const;

  os::Runtime& runtime_;
  ClusterView view_;
  os::Port listener_;
  std::string token_;
  TaskGroup tasks_;
};

}  // namespace keelson::sources
