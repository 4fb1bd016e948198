#include "cluster/throttle.hpp"

#include <algorithm>

#include "base/scope_exit.hpp"

namespace keelson::cluster {
namespace {

constexpr Duration kCrawling = 5s;

// The requests in flight when the server pushes back all report the same overload.
constexpr Duration kOneOverload = 1s;

}  // namespace

void Throttle::enter() {
  // The bound may have grown, or this task may be cancelled after its turn has come.
  const ScopeExit pass_on{[this] {
    if (has_room()) freed_.notify_one();
  }};
  freed_.wait([this] { return has_room(); });
  ++in_flight_;
}

void Throttle::leave() {
  --in_flight_;
  freed_.notify_one();
}

void Throttle::record_success(Duration latency) {
  if (latency > kCrawling) return record_overload();
  width_ = std::min(kWidest, width_ + 1 / width_);
}

void Throttle::record_overload() {
  if (narrowed_at_ && loop_.now() < *narrowed_at_ + kOneOverload) return;
  narrowed_at_ = loop_.now();
  width_ = std::max(2.0, width_ / 2);
}

}  // namespace keelson::cluster
