#pragma once

#include <memory>
#include <string>

#include "os/descriptor.hpp"
#include "os/runtime.hpp"
#include "sources/cluster_view.hpp"

namespace keelson::sources {

// Serves a view of the cluster on loopback for as long as it lives, to those who know its random token.
// So helm needs none of the cluster's credentials.
class Proxy {
 public:
  static Result<std::unique_ptr<Proxy>> start(os::Runtime& runtime, const ClusterView& view);
  Proxy(os::Runtime& runtime, ClusterView view, os::Descriptor listener, int port);

  // The token is its path, because Kubernetes' clients send no bearer token without TLS.
  std::string url() const;
  std::string kubeconfig() const;

 private:
  void accept_connections();
  void serve(int socket);
  cluster::Response answer(std::string_view request_line) const;

  os::Runtime& runtime_;
  ClusterView view_;
  os::Descriptor listener_;
  int port_;
  std::string token_;
  TaskGroup tasks_;
};

}  // namespace keelson::sources
