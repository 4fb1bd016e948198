#include "keelson/client.hpp"

#include "client/cluster_guard.hpp"
#include "client/history.hpp"
#include "client/state.hpp"
#include "cluster/traced_cluster.hpp"
#include "ops/apply/apply.hpp"
#include "ops/delete/uninstall.hpp"
#include "os/on_stop.hpp"
#include "sources/load.hpp"

namespace keelson {

Outcome Client::State::operate(Duration timeout, const Control& control,
                               const std::function<void(const ops::Session&)>& operation) {
  cluster::TracedCluster cluster{runtime.loop(), *connected.cluster, control.tracer};
  engine::Run run{runtime.loop(), cluster, control.observer, timeout, control.tracer};
  if (control.started) run.count_as_spent(runtime.loop().now() - *control.started);
  if (control.stop.stop_requested()) run.interrupt();
  const os::OnStop on_stop{runtime, control.stop, [&] { run.interrupt(); }};
  if (!connection.cluster_id.empty() && !is_cluster_confirmed) {
    is_cluster_confirmed = run.stage("identifying the cluster",
                                     [&] { return check_cluster_id(run.api(), connection, connected); });
    if (!is_cluster_confirmed) return run.finish();
  }
  operation({run, connected.default_namespace, make_holder(runtime.loop())});
  return run.finish();
}

Outcome Client::State::operate_on(const AppName& app, Duration timeout, const Control& control,
                                  const std::function<void(const ops::Session&)>& operation) {
  return operate(timeout, control, [&](const ops::Session& session) {
    const auto check = [&] { return ops::check_environment(session, app); };
    if (app.environment.empty() || session.run.stage("reading the app's record", check)) operation(session);
  });
}

Result<Client> Client::connect(const Connection& connection) {
  auto state = std::make_unique<State>();
  auto connected = kube::connect(state->runtime, connection);
  if (!connected) return connected.error();
  state->connection = connection;
  state->connected = std::move(*connected);
  return Client{std::move(state)};
}

Client::Client(std::unique_ptr<State> state) : state_(std::move(state)) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

const std::string& Client::default_namespace() const { return state_->connected.default_namespace; }

const std::string& Client::context() const { return state_->connected.context; }
const std::string& Client::server() const { return state_->connected.server; }

Result<Bundle, Diagnostics> Client::load(const Inputs& inputs, const LoadOptions& options,
                                         const Control& control) {
  Manifests manifests;
  const Outcome outcome = state_->operate(options.timeout, control, [&](const ops::Session& session) {
    session.run.stage("reading the input", [&]() -> Result<> {
      sources::Context context{.app = options.app.name,
                               .ns = session.namespace_of(options.app),
                               .api = &session.run.api(),
                               .observer = control.observer};
      if (sources::needs_context(inputs)) learn_history(session, options.app, context);
      manifests = sources::load(state_->runtime, inputs, context);
      return {};
    });
  });
  for (const Failure& failure : outcome.failures) manifests.diagnostics.push_back(failure.diagnostic);
  if (outcome.interrupted) {
    manifests.diagnostics = {{.code = "interrupted", .message = "interrupted while reading the input"}};
  }
  return make_bundle(std::move(manifests));
}

Outcome Client::apply(Bundle bundle, const ApplyOptions& options, const Control& control) {
  return state_->operate(options.timeout, control, [&](const ops::Session& session) {
    session.run.report(bundle.warnings());
    ops::apply(session, bundle.contents().take(), options);
  });
}

Outcome Client::rollback(std::optional<int> revision, const ApplyOptions& options, const Control& control) {
  return state_->operate_on(options.app, options.timeout, control,
                            [&](const ops::Session& session) { ops::rollback(session, revision, options); });
}

Outcome Client::remove(const DeleteOptions& options, const Control& control) {
  return remove(Bundle{Bundle::Contents{}}, options, control);
}

Outcome Client::remove(Bundle bundle, const DeleteOptions& options, const Control& control) {
  return state_->operate_on(options.app, options.timeout, control, [&](const ops::Session& session) {
    Bundle::Contents& contents = bundle.contents();
    // Or a chart that renders nothing would stand for the whole app.
    if (contents.objects.empty() && !contents.provenance.sources.empty())
      return session.run.fail(Diagnostic{.code = "no-objects", .message = "there are no objects to delete"});
    ops::uninstall(session, std::move(contents.objects), options);
  });
}

}  // namespace keelson
