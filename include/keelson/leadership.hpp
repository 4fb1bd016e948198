#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "keelson/diagnostic.hpp"

namespace keelson {

// A coordination.k8s.io Lease to compete for. The protocol and the three times are client-go's.
struct LeaseOptions {
  std::string ns;  // Empty for the context's.
  std::string name;
  std::string identity;  // Unique among the contenders. Empty for the host's name with a random suffix.

  // Others take over once they have seen no renewal for this long.
  std::chrono::seconds duration{15};

  // The leader gives up after this long without a renewal. The rest of `duration` is its time to stop.
  std::chrono::milliseconds renew_deadline = std::chrono::seconds{10};

  // The time between renewals.
  std::chrono::milliseconds retry_period = std::chrono::seconds{2};
};

// Refuses a malformed name, and times that would allow two leaders. Client::lead does so too.
Result<> check_lease_options(const LeaseOptions& options);

// A Lease that was won, and is being renewed. Its const methods may be called from any thread.
//
//   auto leader = client.lead({.name = "widget-controller"});
//   if (leader) client.apply(bundle, {}, {.stop = leader->ended()});
class Leadership {
 public:
  Leadership(Leadership&& other) noexcept;
  Leadership& operator=(Leadership&& other) noexcept;
  ~Leadership();  // Releases it.

  const std::string& identity() const;

  // Triggered when the Lease is lost or released. Callbacks run on the renewing thread, and must not destroy
  // or release this object.
  std::stop_token ended() const;

  // Why it was lost. This reads the clock, so it is right even just after the process was suspended.
  std::optional<Diagnostic> loss() const;

  // No other can lead before this time: work must have stopped by then. Each renewal moves it on.
  std::chrono::steady_clock::time_point exclusive_until() const;

  // From a missed renew deadline to exclusive_until(). There is none if the Lease is deleted or overwritten.
  std::chrono::milliseconds time_to_stop() const;

  // Lets the next contender in at once, so stop working first. If the server does not answer within a few
  // seconds, the Lease is left to expire.
  void release();

 private:
  friend class Client;
  struct State;
  explicit Leadership(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace keelson
