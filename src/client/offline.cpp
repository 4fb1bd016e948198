#include "keelson/offline.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "check/check.hpp"
#include "check/split.hpp"
#include "client/state.hpp"
#include "ops/components.hpp"
#include "ops/preview/plan.hpp"
#include "sources/load.hpp"

namespace keelson {
namespace {

Result<check::Assumptions> assumptions_of(FreshCluster cluster, const Bundle& bundle) {
  const auto version = schema::parse_kube_version(cluster.kube_version);
  if (!version) return version.error();
  check::Assumptions assumed{.version = *version,
                             .ns = cluster.app.ns,
                             .groups = cluster.required_groups,
                             .needs = ops::needs_among(bundle.contents().provenance.sources)};
  for (Bundle& prerequisite : cluster.prerequisites) {
    std::ranges::move(prerequisite.contents().objects, std::back_inserter(assumed.prerequisites));
  }
  return assumed;
}

}  // namespace

Result<Bundle, Diagnostics> load_bundle(const Inputs& inputs, const FreshCluster& cluster) {
  return Bundle::load(inputs, {.app = cluster.app, .kube_version = cluster.kube_version});
}

CheckReport check_bundle(Bundle bundle, FreshCluster cluster, std::optional<Bundle> since) {
  const auto assumed = assumptions_of(std::move(cluster), bundle);
  if (!assumed) return {.findings = {assumed.error()}};
  std::optional<Objects> earlier;
  if (since) earlier = std::move(since->contents().objects);
  return check::examine(
      {std::move(bundle.contents().objects), bundle.warnings(), std::move(bundle.contents().provenance)},
      *assumed, std::move(earlier));
}

Result<CheckReport, Diagnostics> check_inputs(const Inputs& inputs, FreshCluster cluster,
                                              const std::optional<Inputs>& since) {
  os::Runtime runtime;
  sources::Context context{.app = cluster.app.name, .kube_version = cluster.kube_version};
  if (!cluster.app.ns.empty()) context.ns = cluster.app.ns;
  context.is_only_checked = true;
  Diagnostics errors;
  const auto load = [&](const Inputs& which) -> std::optional<Bundle> {
    auto bundle = make_bundle(sources::load(runtime, which, context));
    if (bundle) return std::move(*bundle);
    errors.insert(errors.end(), bundle.error().begin(), bundle.error().end());
    return std::nullopt;
  };
  auto bundle = load(inputs);
  auto earlier = since ? load(*since) : std::nullopt;
  if (!bundle || !errors.empty()) return errors;
  return check_bundle(std::move(*bundle), std::move(cluster), std::move(earlier));
}

Plan plan_bundle(Bundle bundle, FreshCluster cluster) {
  auto assumed = assumptions_of(std::move(cluster), bundle);
  if (!assumed) return {.outcome = {.failures = {Failure{assumed.error()}}}, .offline = true};
  Plan plan = ops::plan_offline(std::move(bundle.contents().objects), std::move(*assumed));
  plan.diagnostics.insert(plan.diagnostics.begin(), bundle.warnings().begin(), bundle.warnings().end());
  return plan;
}

Result<Split, Diagnostics> split_bundle(Bundle bundle, FreshCluster cluster, const std::string& folder) {
  const auto assumed = assumptions_of(std::move(cluster), bundle);
  if (!assumed) return Diagnostics{assumed.error()};
  const auto clear = refuse_decrypted(
      bundle, "leave that input out, or split what `keelson template --show-secrets` prints");
  if (!clear) return Diagnostics{clear.error()};
  auto split = check::cut_for_kubectl(std::move(bundle.contents().objects), *assumed, folder);
  if (split)
    split->warnings.insert(split->warnings.begin(), bundle.warnings().begin(), bundle.warnings().end());
  return split;
}

}  // namespace keelson
