#include "graph/operator_of.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/inference.hpp"
#include "graph/references.hpp"
#include "manifest/kinds.hpp"

namespace keelson::graph {
namespace {

// Those that may write the instances; failing that, those that cannot be ruled out.
ObjectIds finalizing_workloads(const Bundle& bundle, const Rbac& rbac, const Json& crd) {
  const std::string group = string_at(crd, "spec.group");
  const auto plural = text_at(crd, "spec.names.plural");
  ObjectIds writers;
  ObjectIds suspects;
  for (const ObjectId id : bundle.workloads()) {
    const Object& workload = bundle[id];
    if (workload.key == kinds::kJob) continue;
    const auto may = [&](std::string_view verb) {
      return rbac.may(workload, {.verb = verb, .group = group, .resource = plural, .anywhere = true});
    };
    if (may("update") || may("patch")) writers.push_back(id);
    if (rbac.names_group(workload, group) || rbac.are_unknown(workload)) suspects.push_back(id);
  }
  return writers.empty() ? suspects : writers;
}

// Many backends do not start without their webhook configuration, in which they write their CA.
ObjectIds callers_of(const Inference& in, const ObjectIds& workloads) {
  ObjectIds callers;
  for (const Webhook& webhook : in.webhooks) {
    const bool served = std::ranges::any_of(
        webhook.backends, [&](ObjectId id) { return std::ranges::binary_search(workloads, id); });
    if (!served) continue;
    callers.push_back(*webhook.in_bundle);
    append(callers, webhook.backend_needs);
  }
  return callers;
}

// The ConfigMaps and Secrets of its namespace that a workload may read, by name or as any.
ObjectIds read_through_api(const Bundle& bundle, const Rbac& rbac, const Object& workload) {
  ObjectIds read;
  for (const SubjectRules* grant : rbac.rules_of(workload)) {
    for (const auto& [rule, ns] : grant->rules) {
      // An informer needs no `get`.
      const bool reads = rule_lists(*rule, "verbs", "get") || rule_lists(*rule, "verbs", "list");
      if ((!ns.empty() && ns != workload.key.ns) || !rule_lists(*rule, "apiGroups", "") || !reads) continue;
      const std::vector<std::string> names = strings_at(*rule, "resourceNames");
      for (const auto& [kind, resource] :
           {std::pair{kinds::kConfigMap, "configmaps"}, {kinds::kSecret, "secrets"}}) {
        for (const ObjectId id :
             rule_lists(*rule, "resources", resource) ? bundle.of_kind(kind, workload.key.ns) : ObjectIds{}) {
          if (names.empty() || includes(names, bundle[id].key.name)) read.push_back(id);
        }
      }
    }
  }
  return read;
}

// An APIService without its backend, or the other way round, breaks what depends on either.
ObjectIds apis_served_by(const Bundle& bundle, const ObjectIds& workloads) {
  ObjectIds apis;
  for (const ObjectId id : bundle.of_kind(kinds::kApiService)) {
    const auto service = called_service(at(bundle[id].body, "spec"));
    const auto is_kept = [&](ObjectId backend) { return includes(workloads, backend); };
    if (!service || std::ranges::none_of(bundle.workloads_behind(*service), is_kept)) continue;
    apis.push_back(id);
    if (const auto own = bundle.find(*service)) apis.push_back(*own);
  }
  return apis;
}

}  // namespace

struct Operators::Order {
  explicit Order(const Objects& objects) : bundle{objects}, no_waves(objects.size()) { order_install(in); }

  Bundle bundle;
  SyncPositions no_waves;
  Rbac rbac{bundle};
  InferenceInputs inputs{.catalog = catalog_of(bundle)};
  std::vector<AwaitedKind> none;
  AdmissionRequests requests{bundle, inputs.catalog, {}};
  Inference in{.bundle = bundle,
               .rbac = rbac,
               .requests = requests,
               .positions = no_waves,
               .inputs = inputs,
               .awaited_kinds = none};
};

Operators::Operators(const Objects& objects) : objects_{objects} {}
Operators::~Operators() = default;

std::vector<ObjectId> Operators::of(const Json& crd, bool for_conversion, bool for_finalizers) {
  if (!for_conversion && !for_finalizers) return {};
  if (!order_) order_ = std::make_unique<Order>(objects_);
  Inference& in = order_->in;
  const Bundle& bundle = in.bundle;
  const Rbac& rbac = in.rbac;

  ObjectIds kept = for_finalizers ? finalizing_workloads(bundle, rbac, crd) : ObjectIds{};
  if (const auto service = conversion_service(crd); service && for_conversion) {
    append(kept, in.builder.objects_in(in.builder.needs_of(backend_steps(in, crd, *service))));
  }
  for (ObjectIds before; before != kept;) {
    before = kept;
    sort_unique(kept);
    append(kept, callers_of(in, kept));
    append(kept, apis_served_by(bundle, before));
    for (const ObjectId id : before) {
      if (is_workload(bundle[id].key)) append(kept, read_through_api(bundle, rbac, bundle[id]));
    }
    kept = in.builder.objects_in(in.builder.needs_of(in.builder.steps(kept, Milestone::Ready)));
  }
  return kept;
}

}  // namespace keelson::graph
