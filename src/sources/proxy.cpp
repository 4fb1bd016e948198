#include "sources/proxy.hpp"

#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <random>
#include <utility>

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kLongestHead = 65536;
constexpr Duration kHeadPatience = 30s;

std::string random_token() {
  std::random_device device;
  return format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

// Empty if the peer leaves, or goes on for too long, before the head ends.
std::string receive_head(os::Runtime& runtime, int socket) {
  std::string head;
  std::array<char, 4096> buffer{};
  while (!contains(head, "\r\n\r\n")) {
    runtime.wait_readable(socket);
    const long count = ::recv(socket, buffer.data(), buffer.size(), 0);
    if (count < 0 && errno == EAGAIN) continue;
    if (count <= 0 || head.size() > kLongestHead) return {};
    head.append(buffer.data(), static_cast<std::size_t>(count));
  }
  return head;
}

void send_all(os::Runtime& runtime, int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    runtime.wait_writable(socket);
    const long count = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

}  // namespace

Result<std::unique_ptr<Proxy>> Proxy::start(os::Runtime& runtime, const ClusterView& view) {
  os::Descriptor listener{::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_port = 0, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!listener || ::bind(listener.get(), generic, size) != 0 || ::listen(listener.get(), SOMAXCONN) != 0 ||
      ::getsockname(listener.get(), generic, &size) != 0) {
    return Diagnostic{.code = "helm-failed",
                      .message = "cannot open a loopback port for helm: " + os::describe_errno(errno)};
  }
  return std::make_unique<Proxy>(runtime, view, std::move(listener), ntohs(address.sin_port));
}

Proxy::Proxy(os::Runtime& runtime, ClusterView view, os::Descriptor listener, int port)
    : runtime_(runtime),
      view_(std::move(view)),
      listener_(std::move(listener)),
      port_(port),
      token_(random_token()),
      tasks_(runtime.loop()) {
  tasks_.spawn([this] { accept_connections(); });
}

std::string Proxy::url() const { return format("http://127.0.0.1:{}/{}", port_, token_); }

std::string Proxy::kubeconfig() const {
  return format(R"(apiVersion: v1
kind: Config
clusters: [{{name: keelson, cluster: {{server: "{}"}}}}]
contexts: [{{name: keelson, context: {{cluster: keelson}}}}]
current-context: keelson
)",
                url());
}

void Proxy::accept_connections() {
  TaskGroup connections{runtime_.loop()};
  for (;;) {
    runtime_.wait_readable(listener_.get());
    const auto socket = std::make_shared<os::Descriptor>(
        ::accept4(listener_.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (*socket) {
      connections.spawn([this, socket] {
        serve(socket->get());
        socket->close();
      });
    } else if (errno != EAGAIN) {
      runtime_.loop().sleep(50ms);  // Out of descriptors, until a connection ends.
    }
  }
}

// One request for each connection, and only its first line matters.
void Proxy::serve(int socket) {
  std::string head;
  within(runtime_.loop(), kHeadPatience, [&] { head = receive_head(runtime_, socket); });
  if (head.empty()) return;
  const cluster::Response response = answer(std::string_view{head}.substr(0, head.find('\r')));
  send_all(runtime_, socket,
           format("HTTP/1.1 {} \r\nContent-Type: application/json\r\nContent-Length: {}\r\n"
                  "Connection: close\r\n\r\n{}",
                  response.status, response.body.size(), response.body));
}

cluster::Response Proxy::answer(std::string_view request_line) const {
  const auto words = split(request_line, ' ');
  const std::string_view path = words.size() == 3 ? words[1].substr(0, words[1].find('?')) : "";
  // Comparing hashes takes no longer for a better guess.
  const std::string prefix = "/" + token_;
  if (sha256_hex(path.substr(0, prefix.size())) != sha256_hex(prefix)) {
    return status_reply(401, "Unauthorized", "unauthorized");
  }
  return view_.answer(words[0], path.substr(prefix.size()));
}

}  // namespace keelson::sources
