#include "keelson/client.hpp"

#include "client/state.hpp"
#include "ops/apply.hpp"
#include "ops/uninstall.hpp"
#include "sources/load.hpp"

namespace keelson {

Outcome Client::State::operate(Duration timeout, const Control& control,
                               const std::function<void(const ops::Session&)>& operation) {
  // Shared, since a request to stop may be delivered after the run has ended.
  const auto run =
      std::make_shared<engine::Run>(runtime.loop(), *connected.cluster, control.observer, timeout);
  if (control.stop.stop_requested()) run->interrupt();
  const auto interrupt = [weak = std::weak_ptr{run}] {
    if (const auto running = weak.lock()) running->interrupt();
  };
  const std::stop_callback on_stop{control.stop, [&] { runtime.post(interrupt); }};
  operation({*run, connected.default_namespace, make_holder(runtime.loop())});
  return run->finish();
}

Result<Client> Client::connect(const Connection& connection) {
  auto state = std::make_unique<State>();
  auto connected = kube::connect(state->runtime, connection);
  if (!connected) return connected.error();
  state->connected = std::move(*connected);
  return Client{std::move(state)};
}

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

const std::string& Client::default_namespace() const { return state_->connected.default_namespace; }

Result<Bundle, Diagnostics> Client::load(const Inputs& inputs, const Control& control) {
  Manifests manifests{
      .diagnostics = {{.code = "interrupted", .message = "interrupted while reading the input"}}};
  state_->operate(0s, control, [&](const ops::Session& session) {
    session.run.bounded([&] { manifests = sources::load(state_->runtime, inputs); });
  });
  return make_bundle(std::move(manifests));
}

Outcome Client::apply(Bundle bundle, const ApplyOptions& options, const Control& control) {
  return state_->operate(options.timeout, control, [&](const ops::Session& session) {
    session.run.report(bundle.warnings());
    ops::apply(session, std::move(bundle.contents().objects), options);
  });
}

Outcome Client::rollback(std::optional<int> revision, const ApplyOptions& options, const Control& control) {
  return state_->operate(options.timeout, control,
                         [&](const ops::Session& session) { ops::rollback(session, revision, options); });
}

Outcome Client::remove(const DeleteOptions& options, const Control& control) {
  return remove(Bundle{Bundle::Contents{}}, options, control);
}

Outcome Client::remove(Bundle bundle, const DeleteOptions& options, const Control& control) {
  return state_->operate(options.timeout, control, [&](const ops::Session& session) {
    ops::uninstall(session, std::move(bundle.contents().objects), options);
  });
}

}  // namespace keelson
