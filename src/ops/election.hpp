#pragma once

#include <functional>
#include <string>

#include "cluster/lease.hpp"
#include "keelson/events.hpp"
#include "keelson/leadership.hpp"

namespace keelson::ops {

// One contender for a Lease. The options have passed check_lease_options, and name a namespace and an
// identity.
class Election {
 public:
  Election(Loop& loop, cluster::Cluster& cluster, LeaseOptions options);

  const LeaseOptions& options() const { return options_; }

  // Waits for as long as another leads.
  Result<> win(const Observer& observer);

  // Renews until the Lease is lost, and says why. `on_change` is called when the two times below have moved.
  Diagnostic hold(const std::function<void()>& on_change);

  // When the leader must begin to stop, and when it must have stopped.
  Instant trusted_until() const { return lease_.trusted_until(); }
  Instant exclusive_until() const { return was_taken_ ? Instant{} : trusted_until() + time_to_stop(); }
  std::chrono::milliseconds time_to_stop() const;

  // Why a leader that has passed trusted_until() must stop.
  Diagnostic lapse() const;

  void resign();

 private:
  std::string title() const;

  Loop& loop_;
  LeaseOptions options_;
  cluster::Lease lease_;
  bool was_taken_ = false;
};

}  // namespace keelson::ops
