#pragma once

#include "cluster/api.hpp"
#include "schema/built_in.hpp"

namespace keelson::engine {

// The oldest known release, which checks least, if the server does not say.
inline schema::KubeVersion release_of_server(cluster::Api& api) {
  const std::string text = string_at(api.get_path("/version").value_or(nullptr), "gitVersion");
  if (text.empty()) return schema::oldest_known_version();
  return schema::parse_kube_version(text).value_or(schema::oldest_known_version());
}

}  // namespace keelson::engine
