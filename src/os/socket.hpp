#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/runtime.hpp"

namespace keelson::os {

// A free loopback port. While this lives the kernel hands it to nobody else, yet a server that asks for it by
// number, with SO_REUSEADDR, may listen on it.
struct Port {
  Descriptor holder;
  int number = 0;
};

Result<Port> reserve_port();
Result<Port> listen_on_loopback();
Result<Descriptor> listen_in(const Path& folder, std::string_view name);

// Bytes to and from a peer. Its calls block the calling task.
class Channel {
 public:
  virtual ~Channel() = default;

  // Empty once the connection has ended, for whatever reason.
  virtual std::string read() = 0;
  virtual bool write(std::string_view bytes) = 0;
};

// One connection.
class Socket final : public Channel {
 public:
  Socket(Runtime& runtime, Descriptor descriptor);

  std::string read() override;
  bool write(std::string_view bytes) override;
  void finish_writing();

  int descriptor() const { return descriptor_.get(); }

 private:
  Runtime& runtime_;
  Descriptor descriptor_;
};

// Invalid if nothing listens there.
Descriptor connect_to_loopback(Runtime& runtime, int port);

// Serves each connection in a task of its own, until the calling task is cancelled.
void serve_connections(Runtime& runtime, const Descriptor& listener,
                       const std::function<void(Socket&)>& serve);

}  // namespace keelson::os
