#include "weather.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::ops::world {

void Weather::change() {
  badness_ = dice_.one_of(std::array{0U, 3U, 10U, 25U});
  has_second_server_ = dice_.percent(40);
  has_answered_ = false;
  lags_.clear();
}

cluster::Exchange Weather::send(const cluster::Request& request) {
  cluster::Exchange exchange = world_.server.send(request);
  has_answered_ = true;
  if (!has_second_server_ || request.path != "/apis" || !exchange || exchange->status != 200) return exchange;
  const Instant now = world_.loop.now();
  if (!old_discovery_ || now > old_discovery_->first + kLongestLag) old_discovery_.emplace(now, *exchange);
  if (old_discovery_->second.body == exchange->body || dice_.percent(50)) return exchange;
  ++tally_[fault::kStaleDiscovery];
  return old_discovery_->second;
}

cluster::Exchange Weather::stream(const cluster::Request& request,
                                  const std::function<bool(std::string_view)>& on_line) {
  const bool is_behind = has_second_server_ && dice_.percent(50);
  bool is_torn = false;
  const std::size_t cuts = cuts_;
  cluster::Exchange exchange = world_.server.stream(request, [&](std::string_view line) {
    if (is_behind) {
      ++tally_[fault::kLateEvent];
      world_.loop.sleep(dice_.up_to(500ms));
    }
    is_torn = dice_.percent(badness_ / 2);
    if (is_torn) {
      on_line(line.substr(0, dice_.below(line.size())));
      return false;
    }
    if (contains(line, R"("reason":"Expired")")) ++tally_[fault::kExpiredWatch];
    return on_line(line);
  });
  if (is_torn) return *strike(fault::kTornEvent, Mishap::unreachable()).answer;
  if (!exchange && cuts != cuts_) ++tally_[fault::kCutWatch];
  return exchange;
}

void Weather::note_news(const Call& call) {
  if (call.verb != Verb::Apply) return;
  const Json& live = world_.server.get(call.key);
  if (call.key == kinds::kCrd && at(live, "spec") != at(call.body, "spec")) {
    lags_[kind_defined_by(call.body)] = {live.is_null() ? fault::kUnknownKind : fault::kOldSchema};
  }
  if (call.key != kinds::kDeployment || has_fields_of(live, call.body)) return;
  for (const std::string_view kind : kOperatedKinds) {
    if (call.key.name != lowercase(kind)) continue;
    const Lag lag{fault::kOldEndpoints};
    const auto [known, is_new] = lags_.try_emplace(instance(kind, "", "any").key.group_kind(), lag);
    if (!is_new && dice_.percent(50)) known->second = lag;
  }
}

std::optional<Mishap> Weather::second_servers_answer(const Call& call) {
  note_news(call);
  if (call.verb == Verb::Watch && dice_.percent(5)) {
    return strike(fault::kVersionAhead, Mishap::status(504, "Timeout: Too large resource version", 1s));
  }
  const auto found = lags_.find(call.key.group_kind());
  if (found == lags_.end()) return std::nullopt;
  Lag& lag = found->second;
  if (lag.fault != fault::kUnknownKind && call.verb != Verb::Apply) return std::nullopt;
  if (!lag.until) lag.until = world_.loop.now() + dice_.up_to(kLongestLag);
  if (world_.loop.now() >= *lag.until || dice_.percent(40)) return std::nullopt;
  if (lag.fault == fault::kUnknownKind) {
    return strike(lag.fault, {.answer = cluster::Response{404, "404 page not found\n"}, .is_served = false});
  }
  const std::string words =
      lag.fault == fault::kOldSchema
          ? "failed to create typed patch object: .spec.release: field not declared in schema"
          : format(
                "Internal error occurred: failed calling webhook \"{0}.example.com\": no endpoints "
                "available for service \"{0}\"",
                lowercase(call.key.kind));
  return strike(lag.fault, Mishap::status(500, words));
}

Mishap Weather::strike(std::string_view fault, Mishap mishap) {
  ++tally_[fault];
  return mishap;
}

Mishap Weather::lose_reply(const Call& call, Mishap mishap) {
  unanswered_.push_back(call.number);
  mishap.is_served = call.verb != Verb::Watch;
  return mishap;
}

void Weather::count_lost_replies() {
  for (const std::size_t number : std::exchange(unanswered_, {})) {
    if (world_.server.calls()[number].changed) ++tally_[fault::kLostReply];
  }
}

Mishap Weather::mishap_for(const Call& call) {
  if (has_second_server_) {
    if (auto answer = second_servers_answer(call)) return *answer;
  }
  if (!dice_.percent(badness_)) return {};
  // A server that has never answered is taken not to exist.
  switch (dice_.below(has_answered_ ? 10 : 4)) {
    case 0: return strike(fault::kThrottled, Mishap::status(429, "Too many requests, please try later.", 1s));
    case 1: return strike(fault::kServerError, Mishap::status(500, "etcdserver: leader changed"));
    case 2: return strike(fault::kServerError, Mishap::status(503, "apiserver is shutting down"));
    case 3: return strike(fault::kDelay, {.delay = dice_.up_to(1s)});
    case 4: return strike(fault::kRefused, Mishap::unreachable());
    case 5: return lose_reply(call, Mishap::lost_reply());
    case 6:
      return strike(fault::kServerError,
                    lose_reply(call, Mishap::status(504, "request did not complete within the timeout")));
    case 7: {
      Mishap stall = Mishap::unreachable();
      stall.delay = dice_.up_to(5s);
      return strike(fault::kStall, stall);
    }
    case 8: world_.server.expire_history(); [[fallthrough]];
    default:
      ++cuts_;
      world_.server.cut_watches();
      return {};
  }
}

}  // namespace keelson::ops::world
