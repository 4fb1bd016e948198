#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cluster/api.hpp"
#include "sources/charts/capabilities.hpp"
#include "sources/charts/lookups.hpp"

namespace keelson::sources {

// The cluster as a chart sees it: with the APIs that it is about to have, and its objects only to be read.
struct ClusterView {
  const Capabilities& capabilities;
  Json version;                                      // What /version answers.
  cluster::Api* api = nullptr;                       // Without it there are no objects.
  std::vector<std::string>* secrets_read = nullptr;  // Receives each reply that holds Secrets.
  Brought brought;
  Answers* answers = nullptr;  // Receives what each lookup found.

  // `path` has no query.
  cluster::Response answer(std::string_view method, std::string_view path) const;
};

// What /version answers on a cluster of this release, which is valid: "1.31" or "v1.31.2".
Json version_document(std::string_view kube_version);

// A failure in the form that clients of the API understand.
cluster::Response status_reply(int code, std::string_view reason, std::string_view message);

}  // namespace keelson::sources
