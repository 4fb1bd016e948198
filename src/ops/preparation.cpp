#include "ops/preparation.hpp"

#include "app/membership.hpp"
#include "ops/policy.hpp"

namespace keelson::ops {

std::optional<Preparation> prepare_apply(const Session& session, Objects objects, const ApplyOptions& options,
                                         app::Store* store) {
  engine::Run& run = session.run;
  const std::string& ns = session.namespace_of(options.app);
  const std::size_t earlier_failures = run.outcome().failures.size();
  Preparation prepared;
  const bool finished = run.attempt("reading the cluster", [&]() -> Result<> {
    auto policy = install_policy(options, store != nullptr ? std::optional{store->app()} : std::nullopt);
    if (!policy) return policy.error();
    Result<std::optional<app::Record>> record;
    TaskGroup meanwhile{run.loop()};
    if (store != nullptr) meanwhile.spawn([&] { record = store->load(options.rebuild_record); });
    auto groundwork = engine::lay_groundwork(run.api(), engine::namespaces_of(objects, ns));
    if (!groundwork) return groundwork.error();
    meanwhile.join();
    if (!record) return record.error();
    prepared.record = std::move(*record);
    if (store != nullptr && options.rebuild_record) {
      if (auto rebuilt = app::rebuild(run.api(), groundwork->served, store->app(), prepared.record);
          !rebuilt) {
        return rebuilt;
      }
    }
    if (prepared.record) app::settle_scopes(*prepared.record, groundwork->served);
    prepared.home = groundwork->namespaces.at(ns);
    const engine::Receipts none;
    prepared.plan =
        engine::plan_installation(run, std::move(objects), ns, std::move(*groundwork),
                                  prepared.record ? prepared.record->inventory : none, std::move(*policy));
    return {};
  });
  if (!finished || run.outcome().failures.size() > earlier_failures) return std::nullopt;
  return prepared;
}

}  // namespace keelson::ops
