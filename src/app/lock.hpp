#pragma once

#include <functional>
#include <string>

#include "app/store.hpp"
#include "cluster/lease.hpp"
#include "engine/run.hpp"

namespace keelson::app {

// Who is running: what goes into a Lease, and how to tell that another's holder has died.
struct Holder {
  std::string identity;
  std::function<bool(std::string_view identity)> is_dead;
};

// Keeps two runs of one app apart. While it is held, the run's writes pause whenever the Lease is in doubt,
// and the run is aborted if another takes it.
class Lock {
 public:
  Lock(engine::Run& run, const AppId& app, const Holder& holder);
  ~Lock() { stop_renewing(); }

  bool is_held() const { return is_held_; }

  // Waits for as long as another run holds it.
  Result<> acquire(const OnObstacle& on_obstacle);
  void release();

 private:
  void stop_renewing();

  engine::Run& run_;
  AppId app_;
  cluster::Lease lease_;
  bool is_held_ = false;
  TaskGroup renewal_;
};

}  // namespace keelson::app
