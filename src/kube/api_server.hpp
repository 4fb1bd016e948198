#pragma once

#include <memory>

#include "cluster/cluster.hpp"
#include "kube/link.hpp"
#include "kube/target.hpp"

namespace keelson::kube {

// The real cluster. Fails if a file that the target names cannot be read; nothing is sent yet.
Result<std::unique_ptr<cluster::Cluster>> open_api_server(os::Runtime& runtime, Target target,
                                                          const Patience& patience = {});

}  // namespace keelson::kube
