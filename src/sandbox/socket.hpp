#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "os/descriptor.hpp"
#include "os/files.hpp"
#include "os/runtime.hpp"
#include "sandbox/certificates.hpp"

namespace keelson::sandbox {

// A free loopback port. While this lives the kernel hands it to nobody else, yet a server that asks for it by
// number, with SO_REUSEADDR, may listen on it.
struct Port {
  os::Descriptor holder;
  int number = 0;
};

Result<Port> reserve_port();
Result<Port> listen_on_loopback();
Result<os::Descriptor> listen_in(const os::Path& folder, std::string_view name);

// One connection. Its calls block the calling task.
class Socket {
 public:
  Socket(os::Runtime& runtime, os::Descriptor descriptor);
  ~Socket();

  // Empty once the connection has ended, for whatever reason.
  std::string read();
  bool write(std::string_view bytes);
  void finish_writing();

  // From here on, speaks TLS as the server.
  bool accept_tls(const KeyPair& identity);

 private:
  struct Tls;

  // Repeats an OpenSSL call until it has got somewhere, and returns its last result.
  int drive_tls(const std::function<int()>& call);

  os::Runtime& runtime_;
  os::Descriptor descriptor_;
  std::unique_ptr<Tls> tls_;
};

// Invalid if nothing listens there.
os::Descriptor connect_to_loopback(os::Runtime& runtime, int port);

// Serves each connection in a task of its own, until the calling task is cancelled.
void serve_connections(os::Runtime& runtime, const os::Descriptor& listener,
                       const std::function<void(Socket&)>& serve);

}  // namespace keelson::sandbox
