#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "os/http.hpp"

namespace keelson::kube {

// How long a server may take before its connection is given up.
struct Patience {
  Duration connect = 5s;
  Duration reply = 70s;        // The server itself gives up on a request after a minute.
  Duration quiet = 4s;         // Before a probe, while replies are due.
  Duration quiet_watch = 10s;  // Before a probe, while only watches are open.
  Duration probe = 6s;
};

// One HTTP/2 connection to the API server, made again whenever it breaks. A slow reply or a quiet watch
// looks just like a connection that a NAT has dropped, and libcurl does not report the answers to pings. So
// when all is quiet a cheap request probes the connection, and if that too meets silence it is closed.
class Link {
 public:
  using MakeProbe = std::function<std::optional<os::HttpRequest>()>;

  Link(os::Runtime& runtime, const Patience& patience, MakeProbe make_probe);

  os::HttpResult send(const os::HttpRequest& request, const os::BodyReader& reader);

  std::size_t streams() const { return requests_ + watches_; }
  std::size_t watches() const { return watches_; }

 private:
  void guard();
  void probe();
  Instant probe_due() const;

  Loop& loop_;
  Patience patience_;
  MakeProbe make_probe_;
  os::HttpClient client_;
  std::size_t requests_ = 0, watches_ = 0;
  Instant asked_at_;  // The first request since the server was last heard, or the last probe.
  Signal used_;
  TaskGroup guard_;
};

}  // namespace keelson::kube
