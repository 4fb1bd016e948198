#include "weather.hpp"

#include <array>

#include "manifest/kinds.hpp"

namespace keelson::ops::world {

void Weather::change() {
  constexpr std::array<unsigned, 4> kPercentages{0, 3, 10, 25};
  badness_ = kPercentages.at(dice_.below(kPercentages.size()));
  has_second_server_ = dice_.percent(40);
  has_answered_ = false;
  new_kinds_.clear();
}

cluster::Exchange Weather::send(const cluster::Request& request) {
  cluster::Exchange exchange = world_.server.send(request);
  has_answered_ = true;
  if (!has_second_server_ || request.path != "/apis" || !exchange || exchange->status != 200) return exchange;
  const Instant now = world_.loop.now();
  if (!old_discovery_ || now > old_discovery_->first + kLongestLag) old_discovery_.emplace(now, *exchange);
  return dice_.percent(50) ? old_discovery_->second : *exchange;
}

cluster::Exchange Weather::stream(const cluster::Request& request,
                                  const std::function<bool(std::string_view)>& on_line) {
  return world_.server.stream(request, on_line);
}

bool Weather::lags(const Call& call) {
  if (call.verb == Verb::Apply && call.key == kinds::kCrd && !world_.server.has(call.key)) {
    new_kinds_[kind_defined_by(call.body)].reset();
  }
  const auto kind = new_kinds_.find(call.key.group_kind());
  if (!has_second_server_ || kind == new_kinds_.end()) return false;
  if (!kind->second) kind->second = world_.loop.now() + dice_.up_to(kLongestLag);
  return world_.loop.now() < *kind->second && dice_.percent(60);
}

Mishap Weather::mishap_for(const Call& call) {
  if (lags(call)) return {.answer = cluster::Response{404, "404 page not found\n"}, .is_served = false};
  if (!dice_.percent(badness_)) return {};
  // A server that has never answered is taken not to exist.
  switch (dice_.below(has_answered_ ? 9 : 4)) {
    case 0: return Mishap::status(429, "Too many requests, please try again later.", 1s);
    case 1: return Mishap::status(500, "etcdserver: leader changed");
    case 2: return Mishap::status(503, "apiserver is shutting down");
    case 3: return {.delay = dice_.up_to(1s)};
    case 4: return Mishap::unreachable();
    case 5: return Mishap::lost_reply();
    case 6:
      return {.answer = status_response(504, "request did not complete within requested timeout"),
              .is_served = call.verb != Verb::Watch};
    case 7: world_.server.expire_history(); [[fallthrough]];
    default: world_.server.cut_watches(); return {};
  }
}

}  // namespace keelson::ops::world
