#include "kube/link.hpp"

#include <algorithm>
#include <utility>

#include "base/scope_exit.hpp"

namespace keelson::kube {

Link::Link(os::Runtime& runtime, const Patience& patience, MakeProbe make_probe)
    : loop_(runtime.loop()),
      patience_(patience),
      make_probe_(std::move(make_probe)),
      client_(runtime),
      used_(loop_),
      guard_(loop_) {
  guard_.spawn([this] { guard(); });
}

os::HttpResult Link::send(const os::HttpRequest& request, const os::BodyReader& reader) {
  if (client_.last_heard() >= asked_at_) asked_at_ = loop_.now();
  std::size_t& count = reader ? watches_ : requests_;
  if (++count == 1) used_.notify_all();
  const ScopeExit leave{[&] { --count; }};
  return client_.send(request, reader);
}

Instant Link::probe_due() const {
  return std::max(client_.last_heard(), asked_at_) +
         (requests_ > 0 ? patience_.quiet : patience_.quiet_watch);
}

void Link::guard() {
  for (;;) {
    used_.wait([this] { return streams() > 0; });
    if (loop_.now() < probe_due()) {
      used_.wait(probe_due());
    } else {
      probe();
    }
  }
}

void Link::probe() {
  auto request = make_probe_();
  const Instant sent_at = asked_at_ = loop_.now();
  if (!request) return;
  request->silence_timeout = patience_.probe;
  const auto answer = client_.send(*request);
  if (!answer && answer.error().kind == os::HttpError::Kind::Silent && client_.last_heard() < sent_at) {
    client_.disconnect({os::HttpError::Kind::Silent, "it stopped answering"});
    asked_at_ = loop_.now();
  }
}

}  // namespace keelson::kube
