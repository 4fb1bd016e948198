#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cluster/api.hpp"

namespace keelson::cluster {

struct LeaseTerms {
  std::string ns, name;
  std::string holder;          // Unique among the contenders.
  Duration duration = 15s;     // Others take over once they have seen no renewal for this long.
  Duration trusted_for = 10s;  // How long after a renewal was sent the holder may go on working.
  Duration renew_every = 2s;
  std::function<bool(std::string_view holder)> is_dead;  // Optional: allows taking over at once.
};

// A lock on a coordination.k8s.io Lease, by client-go's protocol. Only the local clock is ever consulted.
class Lease {
 public:
  Lease(Loop& loop, Cluster& cluster, LeaseTerms terms);

  // Waits for as long as another holds it, telling `on_wait` who.
  Reply<> acquire(const std::function<void(const std::string& holder)>& on_wait = {});

  // Renews it, through any outage, and returns only when another has taken it.
  void renew_until_taken(const std::function<void(const Error&)>& on_failure = {});

  // The lock is certainly ours until then.
  Instant trusted_until() const { return renewed_at_ + terms_.trusted_for; }
  void wait_until_trusted();

  // False if the time came first.
  bool wait_for_renewal(Instant until) { return renewed_.wait(until); }

  // Both do nothing unless it is ours. A failure is harmless, since the Lease expires.
  void release();
  void remove();

 private:
  Reply<> claim(Json lease);
  void give_up(const std::function<bool(Json&)>& write);
  Target target() const;
  bool is_ours(const Json& lease) const;

  Api api_;  // Its own, so that renewals never queue behind the holder's work.
  LeaseTerms terms_;
  Json held_;
  Instant renewed_at_;
  Signal renewed_;
};

}  // namespace keelson::cluster
