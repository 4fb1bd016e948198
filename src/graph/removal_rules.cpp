#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.hpp"
#include "graph/admission.hpp"
#include "graph/builder.hpp"
#include "graph/missing_kinds.hpp"
#include "graph/rbac.hpp"
#include "graph/references.hpp"
#include "graph/removal.hpp"
#include "graph/removal_classes.hpp"
#include "graph/requested_order.hpp"

namespace keelson::graph {
namespace {

// What the rules for a removal read, and the graph that they write. An edge means "goes only after".
struct Removal {
  const Bundle& bundle;
  const Rbac& rbac;
  const AdmissionRequests& requests;
  const RemovalFacts& facts;
  ObjectIds operated;  // What an operator may have to release: custom resources, and others with finalizers.
  ObjectIds opaque_workloads;
  GraphBuilder builder{bundle.objects()};
  std::optional<StepId> released;  // The barrier for `operated`, if there are any.
};

template <class Test>
ObjectIds objects_where(const Bundle& bundle, Test test) {
  ObjectIds found;
  for (ObjectId id = 0; id < bundle.size(); ++id) {
    if (test(bundle[id])) found.push_back(id);
  }
  return found;
}

void go_after(Removal& out, ObjectId later, ObjectId earlier, Strength strength, std::string because) {
  out.builder.propose(out.builder.gone(later), out.builder.gone(earlier), strength, std::move(because));
}

void go_after_all(Removal& out, const ObjectIds& later, const std::string& label, const ObjectIds& earlier,
                  Strength strength, const std::string& because) {
  for (const ObjectId id : later) {
    out.builder.propose_all(out.builder.gone(id), label, earlier, Milestone::Gone, strength, because);
  }
}

void go_after_release(Removal& out, ObjectId id, std::string because) {
  if (!out.released || is_custom(out.bundle[id].key)) return;
  out.builder.propose(out.builder.gone(id), *out.released, Strength::Needed, std::move(because));
}

// It would refuse deletions, or stall those of namespaces.
void dead_callers_go_first(Removal& out) {
  const ObjectIds dead{out.facts.dead_backends.begin(), out.facts.dead_backends.end()};
  for (ObjectId id = 0; id < out.bundle.size(); ++id) {
    if (out.facts.dead_backends.contains(id)) continue;
    go_after_all(out, {id}, "what has a dead backend", dead, Strength::Required, "nothing answers for it");
  }
}

void containers_go_last(Removal& out) {
  const ObjectIds last =
      objects_where(out.bundle, [](const Object& object) { return goes_last(object.key); });
  const ObjectIds rest =
      objects_where(out.bundle, [](const Object& object) { return !goes_last(object.key); });
  go_after_all(out, last, "all but CRDs and Namespaces", rest, Strength::Required,
               "deleting a CRD or Namespace takes its contents with it, in no order");
}

// A Kafka runs the operator that releases its topics, and a Provider the one that releases the Kafka.
// A Certificate that a workload mounts may be what an operator's webhook serves.
void operands_go_before_their_hosts(Removal& out) {
  std::set<ObjectId> mounted;
  for (const ObjectId id : out.bundle.workloads()) {
    for (const Reference& reference : references_of(out.bundle[id])) {
      if (const auto certificate = out.bundle.certificate_for(reference.target)) mounted.insert(*certificate);
    }
  }
  ObjectIds plain;
  ObjectIds hosting;
  ObjectIds suppliers;
  for (const ObjectId id : out.operated) {
    const Object& object = out.bundle[id];
    if (!is_custom(object.key)) continue;
    const bool supplies_kinds = is_package_installer(object.key) || !kinds_declared_by(object).empty();
    const bool hosts = out.facts.own_workloads.contains(id) || mounted.contains(id);
    if (supplies_kinds) {
      suppliers.push_back(id);
    } else {
      (hosts ? hosting : plain).push_back(id);
    }
  }
  const std::string because = "what releases it may depend on this";
  go_after_all(out, hosting, "plain custom resources", plain, Strength::Needed, because);
  append(plain, hosting);
  go_after_all(out, suppliers, "custom resources that supply no kinds", plain, Strength::Needed, because);
}

bool could_be_operator(const Removal& out, const Object& workload, const std::set<std::string>& groups) {
  if (workload.key == kinds::kJob) return false;
  const auto names_one = [&](const SubjectRules* grant) {
    return std::ranges::any_of(grant->groups,
                               [&](const std::string& group) { return groups.contains(group); });
  };
  return out.rbac.are_unknown(workload) || std::ranges::any_of(out.rbac.rules_of(workload), names_one);
}

// One finalizer may wait for the operator of another group, so every operator waits for them all.
void operators_outlive_operands(Removal& out) {
  std::set<std::string> groups{"*"};
  for (const ObjectId id : out.operated) groups.insert(out.bundle[id].key.group);
  for (const ObjectId id : out.bundle.of_kind(kinds::kCrd))
    groups.insert(kind_defined_by(out.bundle[id].body).group);
  const bool rights_unknown = std::ranges::any_of(
      out.bundle.objects(), [](const Object& object) { return is_binding(object.key) && is_opaque(object); });
  for (const ObjectId id : out.bundle.workloads()) {
    if (rights_unknown || could_be_operator(out, out.bundle[id], groups)) {
      go_after_release(out, id, "this could be their operator");
    }
  }
}

void support_outlives_operands(Removal& out) {
  for (ObjectId id = 0; id < out.bundle.size(); ++id) {
    const Object& object = out.bundle[id];
    if (is_support(object.key) && !is_operated(object))
      go_after_release(out, id, "a finalizer may need this");
  }
}

// The workloads that may be behind a Service, and the Service itself.
ObjectIds backend_of(const Removal& out, const ObjectKey& service) {
  const auto id = out.bundle.find(service);
  ObjectIds backend = !id || is_opaque(out.bundle[*id]) ? out.bundle.workloads() : out.opaque_workloads;
  std::erase_if(backend, [&](ObjectId workload) { return out.bundle[workload].key.ns != service.ns; });
  append(backend, out.bundle.workloads_behind(service));
  if (id) backend.push_back(*id);
  return backend;
}

void conversion_outlives_instances(Removal& out) {
  for (const ObjectId crd : out.bundle.of_kind(kinds::kCrd)) {
    const auto service = conversion_service(out.bundle[crd].body);
    for (const ObjectId id : service ? backend_of(out, *service) : ObjectIds{}) {
      go_after_release(out, id, "this converts their versions");
    }
  }
}

// Releasing a finalizer is an update. Some backends fill in their rules only when they run.
bool sees_operands(const Removal& out, const Object& configuration) {
  return is_opaque(configuration) ||
         std::ranges::any_of(
             admission_checks_of(configuration, out.bundle), [&](const AdmissionCheck& webhook) {
               ObjectIds seen = out.requests.objects_seen_by(webhook, "UPDATE");
               append(seen, out.requests.objects_seen_by(webhook, "DELETE"));
               return items_at(*webhook.filters.front(), "rules").empty() ||
                      std::ranges::any_of(seen, [&](ObjectId id) { return is_operated(out.bundle[id]); });
             });
}

void callers_outlive_operands(Removal& out) {
  for (ObjectId id = 0; id < out.bundle.size(); ++id) {
    const Object& object = out.bundle[id];
    if (out.facts.dead_backends.contains(id) || is_operated(object)) continue;
    if (object.key == kinds::kApiService) go_after_release(out, id, "this may serve them");
    if (is_webhook_configuration(object.key) && sees_operands(out, object)) {
      go_after_release(out, id, "this sees them go");
    }
  }
}

// Left without its backend, a webhook refuses all that it sees, and an APIService breaks discovery.
void callers_go_before_backends(Removal& out) {
  ObjectIds opaque;
  for (ObjectId id = 0; id < out.bundle.size(); ++id) {
    const Object& caller = out.bundle[id];
    if (caller.key != kinds::kApiService && !is_webhook_configuration(caller.key)) continue;
    if (is_opaque(caller)) opaque.push_back(id);
    std::set<std::optional<ObjectKey>> services{called_service(at(caller.body, "spec"))};
    for (const AdmissionCheck& webhook : admission_checks_of(caller, out.bundle))
      services.insert(webhook.service);
    for (const auto& service : services) {
      for (const ObjectId backend : service ? backend_of(out, *service) : ObjectIds{}) {
        go_after(out, backend, id, Strength::Required, "it calls this");
      }
    }
  }
  ObjectIds any_backend = out.bundle.workloads();
  append(any_backend, out.bundle.of_kind(kinds::kService));
  go_after_all(out, any_backend, "callers of unknown backends", opaque, Strength::Required,
               "it may call this");
}

// Then the app's own guard against deletion does not stop its removal.
void guards_go_before_what_they_guard(Removal& out) {
  for (ObjectId guard = 0; guard < out.bundle.size(); ++guard) {
    for (const AdmissionCheck& check : admission_checks_of(out.bundle[guard], out.bundle)) {
      for (const ObjectId id : out.requests.objects_seen_by(check, "DELETE")) {
        // A policy needs no backend and does no clean-up, so it can go before custom resources too.
        if (is_operated(out.bundle[id]) && is_webhook_configuration(out.bundle[guard].key)) continue;
        go_after(out, id, guard, Strength::Preferred, check.name + " could refuse the deletion");
      }
    }
  }
}

void workloads_go_before_what_they_name(Removal& out) {
  for (const ObjectId id : out.bundle.workloads()) {
    std::vector<Reference> references = references_of(out.bundle[id]);
    references.push_back({.target = account_of(out.bundle[id]), .field = "serviceAccountName"});
    for (const Reference& reference : references) {
      const auto named = out.bundle.find(reference.target);
      if (!named) continue;
      // The server keeps a claim for as long as a Pod uses it.
      const Strength strength = reference.target == kinds::kClaim ? Strength::Required : Strength::Preferred;
      go_after(out, *named, id, strength, reference.field + " names this");
    }
  }
}

void workloads_go_before_their_rights(Removal& out) {
  std::map<std::string, std::pair<const SubjectRules*, ObjectIds>> holders;
  for (const ObjectId id : out.bundle.workloads()) {
    for (const SubjectRules* grant : out.rbac.rules_of(out.bundle[id])) {
      holders[grant->subject].first = grant;
      holders[grant->subject].second.push_back(id);
    }
  }
  for (const auto& [subject, held] : holders) {
    ObjectIds rbac = held.first->bindings;
    append(rbac, held.first->roles);
    go_after_all(out, rbac, "the workloads of " + subject, held.second, Strength::Preferred,
                 "it runs with this");
  }
}

void unknown_workloads_go_before_support(Removal& out) {
  const bool unknown = std::ranges::any_of(out.bundle.objects(), [](const Object& object) {
    return (is_workload(object.key) || is_binding(object.key)) && is_opaque(object);
  });
  if (!unknown) return;
  go_after_all(out, objects_where(out.bundle, [](const Object& object) { return is_support(object.key); }),
               "all workloads", out.bundle.workloads(), Strength::Preferred, "it may run with this");
}

// Otherwise the controller that rewrites its rules can bring it back, as an empty shell.
void aggregates_go_before_feeders(Removal& out) {
  for (const ObjectId id : out.bundle.of_kind(kinds::kClusterRole)) {
    for (const ObjectId feeder : feeders_of(out.bundle, out.bundle[id].key)) {
      go_after(out, feeder, id, Strength::Preferred, "it aggregates this");
    }
  }
}

void claims_go_before_provisioners(Removal& out) {
  ObjectIds provisioners = out.bundle.workloads();
  std::erase_if(provisioners, [&](ObjectId id) {
    return !out.rbac.may(out.bundle[id], {.verb = "delete", .group = "", .resource = "persistentvolumes"}) ||
           !out.rbac.names_group(out.bundle[id], std::string{kinds::kStorageClass.group});
  });
  go_after_all(out, provisioners, "all claims", out.bundle.of_kind(kinds::kClaim), Strength::Preferred,
               "this may have to delete its volume");
}

// Late, so that what is both an operator and an operand leaves the barrier, rather than not waiting for it.
void operands_make_the_barrier(Removal& out) {
  for (const ObjectId id : out.operated) {
    const Strength strength = is_custom(out.bundle[id].key) ? Strength::Required : Strength::Needed;
    out.builder.propose(*out.released, out.builder.gone(id), strength, "an operator may have to release it");
  }
}

// It speaks of installing, so it gives way to whatever keeps a finalizer from hanging.
void dependents_go_first(Removal& out) {
  for (ObjectId id = 0; id < out.bundle.size(); ++id) {
    for (const ObjectId needed : dependencies_in(out.bundle, id)) {
      go_after(out, needed, id, Strength::Needed, "it depends on this");
    }
  }
}

void higher_waves_go_first(Removal& out) { propose_removal_waves(out.bundle, out.builder); }

void obey_change_rules(Removal& out) {
  propose_change_rules(out.bundle, out.builder, ChangeRule::Change::Delete);
}

struct RemovalRule {
  std::string_view name;
  void (*propose)(Removal& out);
};

constexpr std::array kRemovalRules{
    RemovalRule{"dead-backend", dead_callers_go_first},
    RemovalRule{"contents", containers_go_last},
    RemovalRule{"change-rule", obey_change_rules},
    RemovalRule{"wave", higher_waves_go_first},
    RemovalRule{"host", operands_go_before_their_hosts},
    RemovalRule{"operator", operators_outlive_operands},
    RemovalRule{"finalizer", support_outlives_operands},
    RemovalRule{"conversion", conversion_outlives_instances},
    RemovalRule{"webhook", callers_outlive_operands},
    RemovalRule{"backend", callers_go_before_backends},
    RemovalRule{"reference", workloads_go_before_what_they_name},
    RemovalRule{"rights", workloads_go_before_their_rights},
    RemovalRule{"reference", unknown_workloads_go_before_support},
    RemovalRule{"guard", guards_go_before_what_they_guard},
    RemovalRule{"aggregation", aggregates_go_before_feeders},
    RemovalRule{"provisioner", claims_go_before_provisioners},
    RemovalRule{"operand", operands_make_the_barrier},
    RemovalRule{"depends-on", dependents_go_first},
};

}  // namespace

Graph infer_removal(const Objects& objects, const RemovalFacts& facts) {
  const Bundle bundle{objects};
  const Rbac rbac{bundle};
  const AdmissionRequests requests{bundle, catalog_of(bundle), {}};
  Removal out{bundle,
              rbac,
              requests,
              facts,
              objects_where(bundle, is_operated),
              objects_where(
                  bundle, [](const Object& object) { return is_workload(object.key) && is_opaque(object); })};
  for (ObjectId id = 0; id < objects.size(); ++id) out.builder.gone(id);
  if (!out.operated.empty())
    out.released = out.builder.barrier("custom resources and objects with finalizers");
  for (const RemovalRule& rule : kRemovalRules) {
    out.builder.begin_rule(rule.name);
    rule.propose(out);
  }
  out.builder.begin_rule("needs");
  propose_component_removal(objects, facts.needs, out.builder);
  out.builder.resolve_edges();
  return std::move(out.builder).finish();
}

}  // namespace keelson::graph
