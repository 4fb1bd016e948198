#include "os/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <utility>

#include "base/text.hpp"

namespace keelson::os {
namespace {

constexpr std::size_t kReadSize = std::size_t{64} * 1024;

Diagnostic socket_failure() {
  return {.code = "no-local-socket", .message = "cannot open a local socket: " + describe_errno(errno)};
}

Descriptor open_socket(int family) {
  return Descriptor{::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

sockaddr_in loopback_address(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void enable(const Descriptor& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

}  // namespace

Result<Port> reserve_port() {
  Descriptor socket = open_socket(AF_INET);
  sockaddr_in address = loopback_address(0);
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || ::bind(socket.get(), generic, size) != 0 ||
      ::getsockname(socket.get(), generic, &size) != 0) {
    return socket_failure();
  }
  // Only now: set before, it would let two reservations share a port.
  enable(socket, SOL_SOCKET, SO_REUSEADDR);
  return Port{std::move(socket), ntohs(address.sin_port)};
}

Result<Port> listen_on_loopback() {
  auto port = reserve_port();
  if (port && ::listen(port->holder.get(), SOMAXCONN) != 0) return socket_failure();
  return port;
}

Result<Descriptor> listen_in(const Path& folder, std::string_view name) {
  // A socket's path holds about a hundred bytes, and the folder's alone may be longer.
  const Descriptor anchor{::open(folder.c_str(), O_PATH | O_CLOEXEC)};
  sockaddr_un address{.sun_family = AF_UNIX};
  format("/proc/self/fd/{}/{}", anchor.get(), name).copy(address.sun_path, sizeof address.sun_path - 1);
  Descriptor socket = open_socket(AF_UNIX);
  if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return socket_failure();
  }
  return socket;
}

Descriptor connect_to_loopback(Runtime& runtime, int port) {
  Descriptor socket = open_socket(AF_INET);
  const sockaddr_in address = loopback_address(port);
  if (::connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return socket;
  if (errno != EINPROGRESS) return {};
  runtime.wait_writable(socket.get());
  int error = 0;
  socklen_t size = sizeof error;
  if (::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size) != 0 || error != 0) return {};
  return socket;
}

void serve_connections(Runtime& runtime, const Descriptor& listener,
                       const std::function<void(Socket&)>& serve) {
  TaskGroup connections{runtime.loop()};
  for (;;) {
    runtime.wait_readable(listener.get());
    Descriptor accepted{::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
    if (accepted) {
      connections.spawn([&serve, socket = std::make_shared<Socket>(runtime, std::move(accepted))]() mutable {
        const auto owned = std::move(socket);
        serve(*owned);
      });
    } else if (errno != EAGAIN) {
      runtime.loop().sleep(50ms);  // Out of descriptors, until a connection ends.
    }
  }
}

Socket::Socket(Runtime& runtime, Descriptor descriptor)
    : runtime_(runtime), descriptor_(std::move(descriptor)) {
  enable(descriptor_, IPPROTO_TCP, TCP_NODELAY);
}

std::string Socket::read() {
  std::string bytes(kReadSize, '\0');
  long count = 0;
  do {
    runtime_.wait_readable(descriptor_.get());
    count = ::recv(descriptor_.get(), bytes.data(), bytes.size(), 0);
  } while (count < 0 && errno == EAGAIN);
  return bytes.substr(0, count > 0 ? static_cast<std::size_t>(count) : 0);
}

bool Socket::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const long count = ::send(descriptor_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno == EAGAIN) {
      runtime_.wait_writable(descriptor_.get());
    } else {
      return false;
    }
  }
  return true;
}

void Socket::finish_writing() { ::shutdown(descriptor_.get(), SHUT_WR); }

}  // namespace keelson::os
