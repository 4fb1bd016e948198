#pragma once

#include <map>
#include <random>

#include "world.hpp"

namespace keelson::ops::world {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // Not the standard distributions, which differ between libraries: a seed must mean the same everywhere.
  unsigned below(std::size_t bound) { return static_cast<unsigned>(engine_() % bound); }
  bool percent(unsigned chance) { return below(100) < chance; }
  Duration up_to(Duration longest) { return longest * below(1001) / 1000; }

 private:
  std::mt19937 engine_;
};

// A way to the server on which things go wrong, though never for good: 429, 5xx, delays, lost connections and
// replies, cut and expired watches, stale discovery, and a second server that is slow to learn of new kinds.
class Weather final : public cluster::Cluster {
 public:
  static constexpr Duration kLongestLag = 4s;

  Weather(World& world, Dice& dice) : world_(world), dice_(dice) {}

  std::string address() const override { return world_.server.address(); }
  cluster::Exchange send(const cluster::Request& request) override;
  cluster::Exchange stream(const cluster::Request& request,
                           const std::function<bool(std::string_view)>& on_line) override;

  // Picks how bad the next run has it.
  void change();
  // For FakeCluster::inject.
  Mishap mishap_for(const Call& call);

 private:
  bool lags(const Call& call);

  World& world_;
  Dice& dice_;
  unsigned badness_ = 0;
  bool has_second_server_ = false, has_answered_ = false;
  std::map<GroupKind, std::optional<Instant>> new_kinds_;  // With when the second server learns of each.
  std::optional<std::pair<Instant, cluster::Response>> old_discovery_;
};

}  // namespace keelson::ops::world
