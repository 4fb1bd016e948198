#pragma once

#include <cstddef>

#include "base/loop.hpp"

namespace keelson::cluster {

// Bounds the requests in flight, so that a shared server stays usable: the bound halves when the server
// pushes back or crawls, and creeps up again while it copes.
class Throttle {
 public:
  static constexpr double kWidest = 64;

  explicit Throttle(Loop& loop) : loop_(loop), freed_(loop) {}

  // Waits for a free place. Pair it with leave().
  void enter();
  void leave();

  void record_success(Duration latency);
  void record_overload();

 private:
  bool has_room() const { return static_cast<double>(in_flight_ + 1) <= width_; }

  Loop& loop_;
  Signal freed_;
  double width_ = kWidest;
  std::size_t in_flight_ = 0;
  std::optional<Instant> narrowed_at_;
};

}  // namespace keelson::cluster
