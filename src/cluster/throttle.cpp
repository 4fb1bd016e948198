#include "cluster/throttle.hpp"

#include <algorithm>

#include "base/scope_exit.hpp"

namespace keelson::cluster {
namespace {

constexpr Duration kCrawling = 5s;

// A write that takes this much longer than its like has stood in a queue, and so has everybody else's.
constexpr Duration kQueueing = 1s;

// The requests in flight when the server pushes back all report the same overload.
constexpr Duration kOneOverload = 1s;

// Latency may have causes that narrowing cannot cure, so it is trusted less than a refusal.
constexpr double kNarrowestForLatency = 8;
constexpr double kNarrowest = 2;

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

void Throttle::record_success(const std::string& sort, Duration latency) {
  if (latency > kCrawling) return record_overload();
  if (!sort.empty()) {
    Duration& quickest = quickest_.try_emplace(sort, latency).first->second;
    quickest = std::min(quickest, latency);
    if (latency > quickest + kQueueing) return narrow(kNarrowestForLatency);
  }
  width_ = std::min(kWidest, width_ + 1 / width_);
}

void Throttle::record_overload() { narrow(kNarrowest); }

void Throttle::narrow(double least) {
  if (narrowed_at_ && loop_.now() < *narrowed_at_ + kOneOverload) return;
  narrowed_at_ = loop_.now();
  width_ = std::max(std::min(least, width_), width_ / 2);
}

}  // namespace keelson::cluster
