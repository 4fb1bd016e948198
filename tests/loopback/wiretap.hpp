#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/runtime.hpp"

namespace keelson::test {

// A loopback socket that is bound, so that nobody else gets its port. Until it listens, it refuses.
struct BoundPort {
  BoundPort();

  os::Descriptor socket;
  int port = 0;
};

// Passes TCP connections on to one port of loopback, and can mistreat them as a network might. It doubles as
// an HTTP proxy that takes every CONNECT to that same port.
class Wiretap {
 public:
  Wiretap(os::Runtime& runtime, int upstream_port);

  int port() const { return listener_.port; }
  std::size_t connections() const { return connections_; }
  const std::vector<std::string>& tunnel_requests() const { return tunnel_requests_; }

  // The connections made so far stay open, but carry nothing more.
  void stall() { stalled_ = connections_; }
  void stall_all_to_come() { stalled_ = static_cast<std::size_t>(-1); }
  void cut() { carriers_.cancel_and_join(); }

 private:
  void carry(const os::Descriptor& client, std::size_t number);
  void copy(int from, int to, std::size_t number);
  bool write_all(int to, std::string_view bytes);

  os::Runtime& runtime_;
  int upstream_port_;
  BoundPort listener_;
  std::size_t connections_ = 0, stalled_ = 0;
  std::vector<std::string> tunnel_requests_;
  TaskGroup carriers_, acceptor_;
};

}  // namespace keelson::test
