#include "operator/apps/threaded_client.hpp"

#include <optional>
#include <thread>
#include <type_traits>

#include "base/scope_exit.hpp"
#include "base/tasks.hpp"

namespace keelson::modules {
namespace {

class ThreadedClient final : public AppClient {
 public:
  ThreadedClient(os::Runtime& runtime, Connection connection)
      : runtime_(runtime), connection_(std::move(connection)) {}

  Result<ModuleCrds, Diagnostics> load_crds(const Module& module) override {
    return off_loop<Result<ModuleCrds, Diagnostics>>({}, [&](Client&, const Control&) {
      return read_crds(module, [](const os::Path& path) { return os::read_file(path); });
    });
  }

  Result<Bundle, Diagnostics> load(const Source& source, const LoadOptions& options) override {
    return off_loop<Result<Bundle, Diagnostics>>({}, [&](Client& client, const Control& control) {
      return client.load({.sources = {source}}, options, control);
    });
  }

  Result<AppSummary> history(const InspectOptions& options) override {
    return off_loop<Result<AppSummary>>(
        {}, [&](Client& client, const Control& control) { return client.history(options, control); });
  }

  Outcome adopt(const AdoptOptions& options, const Observer& observer) override {
    return off_loop<Outcome>(
        observer, [&](Client& client, const Control& control) { return client.adopt(options, control); });
  }

  Outcome ensure_crds(Bundle crds, const ApplyOptions& options, const Observer& observer) override {
    return off_loop<Outcome>(observer, [&](Client& client, const Control& control) {
      return client.ensure_crds(std::move(crds), options, control);
    });
  }

  Outcome apply(Bundle bundle, const ApplyOptions& options, const Observer& observer) override {
    return off_loop<Outcome>(observer, [&](Client& client, const Control& control) {
      return client.apply(std::move(bundle), options, control);
    });
  }

  Outcome rollback(int revision, const ApplyOptions& options, const Observer& observer) override {
    return off_loop<Outcome>(observer, [&](Client& client, const Control& control) {
      return client.rollback(revision, options, control);
    });
  }

  Outcome remove(const DeleteOptions& options, const Observer& observer) override {
    return off_loop<Outcome>(
        observer, [&](Client& client, const Control& control) { return client.remove(options, control); });
  }

 private:
  template <class Answer>
  static Answer failure(const Diagnostic& error) {
    if constexpr (std::is_same_v<Answer, Outcome>) {
      return Outcome{.failures = {{error}}};
    } else if constexpr (std::is_same_v<Answer, Result<AppSummary>>) {
      return error;
    } else {
      return Diagnostics{error};
    }
  }

  template <class Answer>
  Answer off_loop(const Observer& observer, const std::function<Answer(Client&, const Control&)>& operation) {
    std::optional<Answer> answer;
    Latch ended{runtime_.loop()};
    // Posts arrive in order, so none of them outlives this call.
    const Observer relay = [&](const Event& event) {
      if (observer) runtime_.post([&observer, event] { observer(event); });
    };
    std::jthread thread{[&](const std::stop_token& stop) {
      try {
        auto client = Client::connect(connection_);
        answer.emplace(client ? operation(*client, {relay, stop}) : failure<Answer>(client.error()));
      } catch (const std::exception& error) {
        answer.emplace(failure<Answer>({.code = "internal-error", .message = error.what()}));
      }
      runtime_.post([&ended] { ended.set(); });
    }};
    const ScopeExit clean_up{[&] {
      thread.request_stop();
      runtime_.loop().shielded([&] { ended.wait(); });
    }};
    ended.wait();
    return std::move(answer).value();
  }

  os::Runtime& runtime_;
  Connection connection_;
};

}  // namespace

std::unique_ptr<AppClient> make_app_client(os::Runtime& runtime, Connection connection) {
  return std::make_unique<ThreadedClient>(runtime, std::move(connection));
}

}  // namespace keelson::modules
