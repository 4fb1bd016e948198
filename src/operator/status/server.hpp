#pragma once

#include <functional>
#include <memory>

#include "base/json.hpp"
#include "operator/status/address.hpp"
#include "os/runtime.hpp"

namespace keelson::modules {

// Serves /healthz, /readyz, /metrics, /metrics/hooks and /status from threads of its own.
class Server {
 public:
  // These are called on the runtime's thread, and must not wait.
  struct Sources {
    std::function<Json()> status;
    std::function<Json()> hook_metrics;  // Their text.
  };

  static Result<Server> start(os::Runtime& runtime, const Address& address, Sources sources);

  Server(Server&&) noexcept;
  ~Server();

  // With the port that it got.
  const Address& address() const;

 private:
  struct State;
  explicit Server(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Asks an operator for its status document.
Result<Json> fetch_status(os::Runtime& runtime, Address address);

}  // namespace keelson::modules
