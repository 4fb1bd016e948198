#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kube/plugin.hpp"
#include "kube/target.hpp"
#include "os/http.hpp"

namespace keelson::kube {

// A Proof in the form that a request takes.
struct Pass {
  std::string authorization;
  std::shared_ptr<const os::Route> route;
};

// Keeps a user's credentials fresh. However many requests need new ones, they are fetched once.
class Credentials {
 public:
  using Current = Result<std::shared_ptr<const Pass>>;

  // `route` lacks only the client certificate.
  Credentials(os::Runtime& runtime, const Target& target, os::Route route);

  // Blocks the calling task while a plugin runs.
  Current current();

  // After a 401: others to try, or null if there are none.
  Current replace(const std::shared_ptr<const Pass>& refused);

 private:
  void renew();
  bool is_fresh() const;

  os::Runtime& runtime_;
  const Target& target_;
  os::Route route_;
  Current latest_ = nullptr;
  std::optional<WallTime> expires_;
  TaskGroup renewal_;  // A task of its own, so that a login survives the request that began it.
};

}  // namespace keelson::kube
