#pragma once

#include <vector>

#include "cluster/api.hpp"

namespace keelson::engine {

enum class BackendState {
  Up,  // Or it cannot be told.
  Starting,
  Dead,  // It has no Pod that could turn ready as things stand.
};

BackendState state_of_backend(cluster::Api& api, const ObjectKey& service);

// The Services that a webhook configuration or an APIService sends its calls to.
std::vector<ObjectKey> services_called_by(const Json& caller);

}  // namespace keelson::engine
