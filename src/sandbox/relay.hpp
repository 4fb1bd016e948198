#pragma once

#include <cstdint>

#include "base/loop.hpp"
#include "os/socket.hpp"

namespace keelson::sandbox {

// A loopback TCP proxy that behaves like a distant, unreliable network.
class Relay {
 public:
  Relay(os::Runtime& runtime, os::Port listener, int target_port, Duration round_trip);

  int port() const { return listener_.number; }

  // Both affect the connections that are open now; new ones work.
  void cut();
  void stall();

 private:
  void carry(os::Socket& client);
  void pump(os::Socket& from, os::Socket& to, std::uint64_t connection);

  os::Runtime& runtime_;
  os::Port listener_;
  int target_port_;
  Duration round_trip_;
  std::uint64_t connections_ = 0;
  std::uint64_t cut_up_to_ = 0;
  std::uint64_t stalled_up_to_ = 0;
  Signal was_cut_;
  TaskGroup tasks_;
};

}  // namespace keelson::sandbox
