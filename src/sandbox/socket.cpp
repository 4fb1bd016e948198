#include "sandbox/socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdint>

#include "base/text.hpp"
#include "sandbox/openssl.hpp"

namespace keelson::sandbox {
namespace {

constexpr int kReadSize = 64 * 1024;

Diagnostic socket_failure() {
  return {.code = "sandbox-not-started",
          .message = "cannot open a local socket for the sandbox: " + os::describe_errno(errno)};
}

os::Descriptor open_socket(int family) {
  return os::Descriptor{::socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
}

sockaddr_in loopback_address(int port) {
  return {.sin_family = AF_INET,
          .sin_port = htons(static_cast<std::uint16_t>(port)),
          .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

void enable(const os::Descriptor& socket, int level, int option) {
  const int on = 1;
  ::setsockopt(socket.get(), level, option, &on, sizeof on);
}

}  // namespace

Result<Port> reserve_port() {
  os::Descriptor socket = open_socket(AF_INET);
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

Result<os::Descriptor> listen_in(const os::Path& folder, std::string_view name) {
  // A socket's path holds about a hundred bytes, and the folder's alone may be longer.
  const os::Descriptor anchor{::open(folder.c_str(), O_PATH | O_CLOEXEC)};
  sockaddr_un address{.sun_family = AF_UNIX};
  format("/proc/self/fd/{}/{}", anchor.get(), name).copy(address.sun_path, sizeof address.sun_path - 1);
  os::Descriptor socket = open_socket(AF_UNIX);
  if (!socket || ::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0) {
    return socket_failure();
  }
  return socket;
}

os::Descriptor connect_to_loopback(os::Runtime& runtime, int port) {
  os::Descriptor socket = open_socket(AF_INET);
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

void serve_connections(os::Runtime& runtime, const os::Descriptor& listener,
                       const std::function<void(Socket&)>& serve) {
  TaskGroup connections{runtime.loop()};
  for (;;) {
    runtime.wait_readable(listener.get());
    os::Descriptor accepted{::accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC)};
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

struct Socket::Tls {
  Owned<SSL> session;
};

Socket::Socket(os::Runtime& runtime, os::Descriptor descriptor)
    : runtime_(runtime), descriptor_(std::move(descriptor)) {
  enable(descriptor_, IPPROTO_TCP, TCP_NODELAY);
}

Socket::~Socket() = default;

std::string Socket::read() {
  std::string bytes(kReadSize, '\0');
  long count = 0;
  if (tls_) {
    count = drive_tls([&] { return SSL_read(tls_->session.get(), bytes.data(), kReadSize); });
  } else {
    do {
      runtime_.wait_readable(descriptor_.get());
      count = ::recv(descriptor_.get(), bytes.data(), bytes.size(), 0);
    } while (count < 0 && errno == EAGAIN);
  }
  return bytes.substr(0, count > 0 ? static_cast<std::size_t>(count) : 0);
}

bool Socket::write(std::string_view bytes) {
  if (tls_) {
    return drive_tls([&] {
             return SSL_write(tls_->session.get(), bytes.data(), static_cast<int>(bytes.size()));
           }) > 0;
  }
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

bool Socket::accept_tls(const KeyPair& identity) {
  const Owned<SSL_CTX> context{SSL_CTX_new(TLS_server_method())};
  const auto chain = read_certificates(identity.certificate);
  if (!context || chain.empty()) return false;
  SSL_CTX_use_certificate(context.get(), chain[0].get());
  for (std::size_t i = 1; i < chain.size(); ++i) SSL_CTX_add1_chain_cert(context.get(), chain[i].get());
  SSL_CTX_use_PrivateKey(context.get(), read_key(identity.key).get());
  tls_ = std::make_unique<Tls>();
  tls_->session.reset(SSL_new(context.get()));
  return tls_->session && SSL_set_fd(tls_->session.get(), descriptor_.get()) == 1 &&
         drive_tls([this] { return SSL_accept(tls_->session.get()); }) == 1;
}

int Socket::drive_tls(const std::function<int()>& call) {
  for (;;) {
    ERR_clear_error();  // The queue is the thread's, so other tasks leave their errors in it.
    const int result = call();
    switch (SSL_get_error(tls_->session.get(), result)) {
      case SSL_ERROR_WANT_READ: runtime_.wait_readable(descriptor_.get()); break;
      case SSL_ERROR_WANT_WRITE: runtime_.wait_writable(descriptor_.get()); break;
      default: ERR_clear_error(); return result;
    }
  }
}

}  // namespace keelson::sandbox
