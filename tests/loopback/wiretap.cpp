#include "loopback/wiretap.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <memory>
#include <system_error>

#include "base/tasks.hpp"

namespace keelson::test {
namespace {

sockaddr_in loopback_address(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

}  // namespace

BoundPort::BoundPort() : socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  sockaddr_in address = loopback_address(0);
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (::bind(socket.get(), generic, size) != 0 || ::getsockname(socket.get(), generic, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "bind");
  }
  port = ntohs(address.sin_port);
}

Wiretap::Wiretap(os::Runtime& runtime, int upstream_port)
    : runtime_(runtime), upstream_port_(upstream_port), carriers_(runtime.loop()), acceptor_(runtime.loop()) {
  ::listen(listener_.socket.get(), SOMAXCONN);
  acceptor_.spawn([this] {
    for (;;) {
      runtime_.wait_readable(listener_.socket.get());
      auto client =
          std::make_shared<os::Descriptor>(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC));
      carriers_.spawn([this, client, number = ++connections_] { carry(*client, number); });
    }
  });
}

void Wiretap::carry(const os::Descriptor& client, std::size_t number) {
  const os::Descriptor server{::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const sockaddr_in address = loopback_address(upstream_port_);
  if (::connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) return;
  first_of(runtime_.loop(), {[&] { copy(client.get(), server.get(), number); },
                             [&] { copy(server.get(), client.get(), number); }});
}

void Wiretap::copy(int from, int to, std::size_t number) {
  const int on = 1;
  ::setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::array<char, 65536> buffer{};
  for (bool is_open = true; is_open;) {
    runtime_.wait_readable(from);
    if (number <= stalled_) Latch{runtime_.loop()}.wait();
    const ssize_t count = ::read(from, buffer.data(), buffer.size());
    if (count <= 0) return;
    const std::string_view bytes{buffer.data(), static_cast<std::size_t>(count)};
    if (bytes.starts_with("CONNECT ")) {
      tunnel_requests_.emplace_back(bytes);
      is_open = write_all(from, "HTTP/1.1 200 OK\r\n\r\n");
    } else {
      is_open = write_all(to, bytes);
    }
  }
}

bool Wiretap::write_all(int to, std::string_view bytes) {
  while (!bytes.empty()) {
    runtime_.wait_writable(to);
    const ssize_t count = ::send(to, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

}  // namespace keelson::test
