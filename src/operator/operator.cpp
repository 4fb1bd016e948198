#include "operator/operator.hpp"

#include <tuple>

#include "base/scope_exit.hpp"
#include "client/cluster_guard.hpp"
#include "client/state.hpp"
#include "cluster/lease.hpp"
#include "cluster/resources.hpp"
#include "manifest/namespaces.hpp"
#include "operator/apps/threaded_client.hpp"
#include "operator/jq/subprocess.hpp"
#include "operator/status/server.hpp"
#include "operator/steps/managed_modules.hpp"
#include "operator/steps/reconciler.hpp"

namespace keelson::modules {
namespace {

constexpr Duration kTimeToRelease = 2s;
constexpr Duration kLongestFilter = 10s;

// One replica: it stands by until it wins the Lease, and leads for as long as that is surely its own.
class Replica {
 public:
  Replica(Context context, const app::Holder& holder)
      : context_(context),
        election_{.identity = holder.identity},
        config_watcher_(context),
        lease_(context.loop(), context.api.cluster(),
               {.ns = context.options.ns,
                .name = context.own_name(),
                .holder = holder.identity,
                .is_dead = holder.is_dead}) {}

  void run() {
    Loop& loop = context_.loop();
    const ScopeExit release{
        [&] { loop.shielded([&] { within(loop, kTimeToRelease, [&] { lease_.release(); }); }); }};
    for (Backoff backoff{loop, 500ms, 10s};; backoff.pause()) {
      const auto served = acquire_and_lead();
      election_.leader.clear();
      if (!served && election_.problem != served.error()) context_.journal.report(served.error());
      if (!served) election_.problem = served.error();
    }
  }

  Json status() const {
    if (reconciler_ == nullptr) return status_of(election_, config_watcher_.current(), nullptr);
    const LeaderStatus leader_status = reconciler_->leader_status();
    return status_of(election_, config_watcher_.current(), &leader_status);
  }

  std::string hook_metrics() const {
    return reconciler_ != nullptr ? reconciler_->hook_metrics().text() : "";
  }

 private:
  // If this is not allowed, taking the Lease will say what is wrong.
  void make_namespace() {
    const cluster::Target ns{cluster::resources::kNamespaces, "", context_.options.ns};
    const auto found = context_.api.get(ns, cluster::Detail::Metadata);
    if (found || !is_absence(found.error())) return;
    std::ignore = context_.api.create(ns.resource, bare_namespace(ns.name));
  }

  void follow(const std::string& leader) {
    election_.problem.reset();
    if (std::exchange(election_.leader, leader) == leader) return;
    context_.journal.info(leader == election_.identity ? "leading" : "standing by", {{"leader", leader}});
  }

  Result<> acquire_and_lead() {
    make_namespace();
    const auto won = lease_.acquire([this](const std::string& leader) { follow(leader); });
    if (!won) return explain(won.error(), "take Lease " + context_.own_name());
    follow(election_.identity);
    Loop& loop = context_.loop();
    Result<> led =
        Diagnostic{.code = "lease-lost", .message = "the Lease was not renewed in time, or was taken"};
    const Work until_in_doubt = [&] {
      while (loop.now() < lease_.trusted_until()) loop.sleep_until(lease_.trusted_until());
    };
    first_of(loop, {[&] { led = lead(); }, [&] { lease_.renew_until_taken(); }, until_in_doubt});
    return led;
  }

  Result<> lead() {
    auto managed = load_managed_modules(context_);
    if (!managed) return managed.error();
    Reconciler reconciler{context_, config_watcher_, std::move(*managed)};
    reconciler_ = &reconciler;
    const ScopeExit step_down{[this] { reconciler_ = nullptr; }};
    reconciler.run();
    return {};
  }

  Context context_;
  ElectionStatus election_;
  ConfigWatcher config_watcher_;
  cluster::Lease lease_;
  const Reconciler* reconciler_ = nullptr;
};

}  // namespace

void operate(os::Runtime& runtime, Options options, const report::Stream& log) {
  Loop& loop = runtime.loop();
  const auto connected = kube::connect(runtime, options.connection);
  if (!connected) return write_log(log, loop.wall_time(), connected.error());
  if (options.ns.empty()) options.ns = connected->default_namespace;
  cluster::Api api{loop, *connected->cluster};
  if (const auto same = check_cluster_id(api, options.connection, *connected); !same)
    return write_log(log, loop.wall_time(), same.error());
  Journal journal{log, api, options.ns, options.config_map};
  const auto client = make_app_client(runtime, options.connection);
  const auto hooks = make_hook_runner(runtime, options, journal);
  const auto jq = make_jq_subprocess(runtime, std::min(kLongestFilter, options.hook_timeout));
  Replica replica{{api, options, journal, *client, *hooks, *jq}, make_holder(loop)};
  const auto server =
      Server::start(runtime, options.listen,
                    {[&] { return replica.status(); }, [&] { return Json(replica.hook_metrics()); }});
  if (!server) return journal.report(server.error());
  journal.info("listening", {{"address", to_string(server->address())}});
  journal.info("managing", {{"context", connected->context}, {"server", connected->server}});
  replica.run();
}

}  // namespace keelson::modules
