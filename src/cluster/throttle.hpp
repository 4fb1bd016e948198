#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "base/loop.hpp"

namespace keelson::cluster {

// Bounds the requests in flight, so that a shared server stays usable: the bound halves when the server
// pushes back or queues, and creeps up again while it copes.
class Throttle {
 public:
  static constexpr double kWidest = 64;

  explicit Throttle(Loop& loop) : loop_(loop), freed_(loop) {}

  // Waits for a free place. Pair it with leave().
  void enter();
  void leave();

  std::size_t width() const { return static_cast<std::size_t>(width_); }

  // Requests of one `sort` are about as much work, so their latencies can be compared. It may be empty.
  void record_success(const std::string& sort, Duration latency);
  void record_overload();

 private:
  bool has_room() const { return in_flight_ < width(); }
  void narrow(double least);

  Loop& loop_;
  Signal freed_;
  double width_ = kWidest;
  std::size_t in_flight_ = 0;
  std::optional<Instant> narrowed_at_;
  std::map<std::string, Duration> quickest_;
};

}  // namespace keelson::cluster
