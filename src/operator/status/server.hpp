#pragma once

#include <functional>
#include <memory>

#include "base/json.hpp"
#include "operator/status/address.hpp"
#include "os/runtime.hpp"

namespace keelson::modules {

// Serves /healthz, /readyz, /metrics and /status from threads of its own.
class Server {
 public:
  // `describe` gives the status document. It is called on the runtime's thread, and must not wait.
  static Result<Server> start(os::Runtime& runtime, const Address& address, std::function<Json()> describe);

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
