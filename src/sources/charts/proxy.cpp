#include "sources/charts/proxy.hpp"

#include <optional>
#include <random>
#include <utility>

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kLargestBody = 65536;
constexpr Duration kRequestPatience = 30s;

std::string random_token() {
  std::random_device device;
  return format("{:08x}{:08x}{:08x}{:08x}", device(), device(), device(), device());
}

}  // namespace

Result<std::unique_ptr<Proxy>> Proxy::start(os::Runtime& runtime, const ClusterView& view) {
  auto listener = os::listen_on_loopback();
  if (!listener) return listener.error();
  return std::make_unique<Proxy>(runtime, view, std::move(*listener));
}

Proxy::Proxy(os::Runtime& runtime, ClusterView view, os::Port listener)
    : runtime_(runtime),
      view_(std::move(view)),
      listener_(std::move(listener)),

      token_(random_token()),
      tasks_(runtime.loop()) {
  tasks_.spawn([this] {
    os::serve_connections(runtime_, listener_.holder, [this](os::Socket& socket) { serve(socket); });
  });
}

std::string Proxy::url() const { return format("http://127.0.0.1:{}/{}", listener_.number, token_); }

std::string Proxy::kubeconfig() const {
  return format(R"(apiVersion: v1
kind: Config
clusters: [{{name: keelson, cluster: {{server: "{}"}}}}]
contexts: [{{name: keelson, context: {{cluster: keelson}}}}]
current-context: keelson
)",
                url());
}

void Proxy::serve(os::Socket& socket) {
  for (os::HttpConnection connection{socket, kLargestBody};;) {
    std::optional<os::ReceivedRequest> request;
    within(runtime_.loop(), kRequestPatience, [&] { request = connection.receive(); });
    if (!request) return;
    cluster::Response response = answer(*request);
    if (!connection.send({response.status, std::move(response.body)})) return;
  }
}

cluster::Response Proxy::answer(const os::ReceivedRequest& request) const {
  const std::string_view path = request.path;
  // Comparing hashes takes no longer for a better guess.
  const std::string prefix = "/" + token_;
  if (sha256_hex(path.substr(0, prefix.size())) != sha256_hex(prefix)) {
    return status_reply(401, "Unauthorized", "unauthorized");
  }
  return view_.answer(request.method, path.substr(prefix.size()));
}

}  // namespace keelson::sources
