#include "operator/status/server.hpp"

#include <httplib.h>

#include <atomic>
#include <future>
#include <thread>

#include "base/text.hpp"
#include "operator/status/metrics.hpp"
#include "os/http.hpp"
#include "report/json_forms.hpp"

namespace keelson::modules {
namespace {

// A loop that does not answer within this is not healthy.
constexpr Duration kLoopAnswersIn = 5s;
constexpr std::size_t kServerThreads = 4;
constexpr const char* kMetricsType = "text/plain; version=0.0.4";

}  // namespace

struct Server::State {
  using Page = std::function<void(const Json& status, httplib::Response&)>;

  ~State() {
    if (!listener.joinable()) return;
    // Stopping does nothing until it has begun to listen.
    while (!http.is_running() && !has_ended) std::this_thread::yield();
    http.stop();
    listener.join();
  }

  void serve(const std::string& path, const Page& page,
             std::function<Json()> Sources::*source = &Sources::status) {
    http.Get(path, [this, page, source](const httplib::Request&, httplib::Response& response) {
      const auto answer = std::make_shared<std::promise<Json>>();
      auto status = answer->get_future();
      runtime.post([answer, source, weak = std::weak_ptr{sources}] {
        if (const auto alive = weak.lock()) answer->set_value(((*alive).*source)());
      });
      if (status.wait_for(kLoopAnswersIn) == std::future_status::ready) return page(status.get(), response);
      response.status = 503;
      response.set_content("the operator is not responding\n", "text/plain");
    });
  }

  void configure() {
    http.new_task_queue = [] { return new httplib::ThreadPool(kServerThreads); };
    // The default would let a second operator share the port.
    http.set_socket_options([](socket_t socket) {
      const int yes = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
    });
    // A scraper's idle connection would hold a thread.
    http.set_keep_alive_max_count(1);
    http.set_payload_max_length(0);
    serve("/healthz", [](const Json&, httplib::Response& reply) { reply.set_content("ok\n", "text/plain"); });
    serve("/readyz", [](const Json& status, httplib::Response& reply) {
      const bool is_ready = bool_at(status, "ready") == true;
      reply.status = is_ready ? 200 : 500;
      reply.set_content(is_ready ? "ok\n" : "not converged yet\n", "text/plain");
    });
    serve("/metrics", [](const Json& status, httplib::Response& reply) {
      reply.set_content(metrics_of(status), kMetricsType);
    });
    serve(
        "/metrics/hooks",
        [](const Json& text, httplib::Response& reply) { reply.set_content(string_at(text), kMetricsType); },
        &Sources::hook_metrics);
    serve("/status", [](const Json& status, httplib::Response& reply) {
      reply.set_content(report::json_document(status), "application/json");
    });
  }

  bool bind() {
    const auto bind_to = [this](const std::string& host) {
      if (address.port != 0) return http.bind_to_port(host, address.port);
      address.port = std::max(0, http.bind_to_any_port(host));
      return address.port != 0;
    };
    return address.host.empty() ? bind_to("::") || bind_to("0.0.0.0") : bind_to(address.host);
  }

  os::Runtime& runtime;
  Address address;
  std::shared_ptr<Sources> sources;  // Shared, since a request may be delivered too late.
  httplib::Server http;
  std::atomic<bool> has_ended = false;
  std::thread listener;
};

Result<Server> Server::start(os::Runtime& runtime, const Address& address, Sources sources) {
  std::unique_ptr<State> state{new State{runtime, address, std::make_shared<Sources>(std::move(sources))}};
  state->configure();
  if (!state->bind()) {
    return Diagnostic{.code = "cannot-listen",
                      .message = format("cannot listen on {}", to_string(address)),
                      .help = "pass --listen with an address of this machine and a port that is free"};
  }
  state->listener = std::thread{[&running = *state] {
    running.http.listen_after_bind();
    running.has_ended = true;
  }};
  return Server{std::move(state)};
}

Server::Server(std::unique_ptr<State> state) : state_(std::move(state)) {}
Server::Server(Server&&) noexcept = default;
Server::~Server() = default;

const Address& Server::address() const { return state_->address; }

Result<Json> fetch_status(os::Runtime& runtime, Address address) {
  if (address.host.empty() || address.host == "0.0.0.0") address.host = Address{}.host;
  const auto reply = os::HttpClient{runtime}.send({.url = format("http://{}/status", to_string(address)),
                                                   .size_limit = 64 * os::kMebibyte,
                                                   .silence_timeout = 2 * kLoopAnswersIn});
  Json status = reply ? parse_json(reply->body).value_or(nullptr) : nullptr;
  if (!text_at(status, "role").empty()) return status;
  return Diagnostic{
      .code = "no-operator",
      .message = format("no operator answers at {}", to_string(address)),
      .notes = {reply ? format("the reply, with status {}, is not an operator's", reply->status)
                      : reply.error().reason},
      .help = "run this in the operator's Pod with `kubectl exec`, or pass its address as --listen"};
}

}  // namespace keelson::modules
