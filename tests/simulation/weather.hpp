#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "dice.hpp"
#include "scenario.hpp"
#include "tally.hpp"
#include "unit/ops/world.hpp"

namespace keelson::ops::world {

// A way to the server on which things go wrong, though never for good. tally.hpp lists what does.
class Weather final : public cluster::Cluster {
 public:
  static constexpr Duration kLongestLag = 4s;

  Weather(World& world, Dice& dice, Tally& tally) : world_(world), dice_(dice), tally_(tally) {}

  std::string address() const override { return world_.server.address(); }
  cluster::Exchange send(const cluster::Request& request) override;
  cluster::Exchange stream(const cluster::Request& request,
                           const std::function<bool(std::string_view)>& on_line) override;

  // Picks how bad the next run has it.
  void change();
  // For FakeCluster::inject.
  Mishap mishap_for(const Call& call);
  // Counts the faults that show only in the server's log, which the simulation has finished writing.
  void count_lost_replies();

 private:
  // News of a kind that the second server has yet to hear. The lag starts when the kind is next used.
  struct Lag {
    std::string_view fault;
    std::optional<Instant> until;
  };

  void note_news(const Call& call);
  std::optional<Mishap> second_servers_answer(const Call& call);
  Mishap strike(std::string_view fault, Mishap mishap);
  Mishap lose_reply(const Call& call, Mishap mishap);

  World& world_;
  Dice& dice_;
  Tally& tally_;
  unsigned badness_ = 0;
  std::size_t cuts_ = 0;
  bool has_second_server_ = false, has_answered_ = false;
  std::map<GroupKind, Lag> lags_;
  std::optional<std::pair<Instant, cluster::Response>> old_discovery_;
  std::vector<std::size_t> unanswered_;  // Numbers of calls.
};

}  // namespace keelson::ops::world
