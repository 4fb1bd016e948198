#pragma once

#include <optional>
#include <string>

#include "kube/target.hpp"
#include "os/runtime.hpp"

namespace keelson::kube {

// What proves who we are.
struct Proof {
  std::string authorization;  // The header's value.
  std::string certificate, key;
  std::optional<WallTime> expires;
};

// Runs a credential plugin, blocking the calling task. Its standard error is the user's to see.
Result<Proof> run_plugin(os::Runtime& runtime, const Plugin& plugin, const Server& server);

}  // namespace keelson::kube
