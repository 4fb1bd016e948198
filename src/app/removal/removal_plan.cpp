#include "app/removal/removal_plan.hpp"

#include "app/removal/removal_scan.hpp"
#include "base/text.hpp"
#include "cluster/get_many.hpp"
#include "cluster/resources.hpp"
#include "cluster/tracker.hpp"
#include "engine/apply/write_errors.hpp"
#include "engine/webhooks/backend.hpp"
#include "graph/removal.hpp"
#include "graph/removal_classes.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"

namespace keelson::app {
namespace {

using graph::ObjectId;

// The order of a removal depends on these bodies. Of the rest, which may be large, metadata is enough.
cluster::Detail detail_for_removal(const ObjectKey& key) {
  const bool whole = is_built_in_group(key.group) ? key != kinds::kConfigMap && key != kinds::kSecret
                                                  : key == kinds::kCertificate;
  return whole ? cluster::Detail::Whole : cluster::Detail::Metadata;
}

class RemovalPlanner {
 public:
  RemovalPlanner(engine::Run& run, const safety::RemovalRequest& request, RemovalPlan& plan)
      : run_(run), api_(run.api()), request_(request), plan_(plan) {}

  // CRDs first: their instances are then read in the stored version, which needs no conversion.
  void look() {
    look_at([](const ObjectKey& key) { return key == kinds::kCrd; });
    for (const Object& crd : live_) {
      if (has_condition(crd.body, "Established")) plan_.catalog.define(crd.body);
    }
    look_at([](const ObjectKey& key) { return key != kinds::kCrd; });
    for (Object& object : live_) {
      if (auto verdict = plan_.judge->judge(object.body)) {
        permits_.emplace(object.key, std::move(*verdict));
      } else {
        kept_.emplace(object.key, std::move(verdict.error()));
      }
      if (!ownership::other_apps(object.body, request_.permissions.app).empty())
        plan_.shared.insert(object.key);
      cluster::slim_down(object.body);
    }
  }

  void scan() {
    // The scan outlives this planner, for the last look before a CRD or namespace goes.
    safety::Uids retired;
    for (const Object& object : live_) {
      if (request_.retired.contains(object.key)) retired.emplace(uid_of(object.body));
    }
    const auto judge = [judge = plan_.judge.get(), retired](const Json& object, safety::Reach reach,
                                                            const safety::Uids& roots) {
      return judge->judge(object, reach, std::ranges::any_of(roots, [&](const std::string& uid) {
                            return retired.contains(uid);
                          }));
    };
    plan_.scan = std::make_unique<engine::ContentScan>(api_, plan_.catalog, deletions(), judge);
    scanned_ = scan_for_removal(run_, *plan_.scan, request_, live_, kept_);
    safety::keep_what_is_needed(live_, scanned_, request_, kept_);
    safety::Uids going;
    for (const Object& object : live_) {
      if (goes(object)) going.emplace(uid_of(object.body));
      if (!goes(object)) plan_.scan->spare(std::string{uid_of(object.body)});
    }
    const auto losses = safety::losses_along(scanned_, going);
    for (auto& [key, permit] : permits_) {
      if (losses.contains(permit.uid))
        permit.loses += (permit.loses.empty() ? "" : "; ") + losses.at(permit.uid);
    }
    forget_what_goes_with_its_container();
  }

  void order() {
    std::optional<Object> app_namespace;
    std::map<std::string, ObjectKey> later;  // By UID: what goes, but is not in the graph.
    std::set<ObjectKey> services;
    // A namespace's deletions then fall due together, and share one last look at it.
    std::ranges::stable_sort(live_, {}, [](const Object& object) { return std::string_view{object.key.ns}; });
    for (Object& object : live_) {
      if (!goes(object)) continue;
      if (is_postponed(object.key)) {
        if (graph::goes_last(object.key)) later.emplace(uid_of(object.body), object.key);
        continue;
      }
      if (request_.manifests.contains(object.key)) object.source = request_.manifests.at(object.key).source;
      if (object.key == kinds::kService) services.insert(object.key);
      const auto& app = request_.permissions.app;
      if (app && object.key == kinds::kNamespace.key("", app->ns)) {
        later.emplace(uid_of(object.body), object.key);
        app_namespace = std::move(object);
      } else {
        add_deletion(permits_.at(object.key), object);
      }
    }
    // A run that was cut short may have removed the Service already.
    for (const ObjectKey& key : plan_.absent) {
      if (key == kinds::kService) services.insert(key);
    }
    for (Object& caller : registered_at_run_time(api_, services)) {
      if (!request_.keys.contains(caller.key) && !request_.staying.contains(caller.key))
        add_if_allowed(safety::Reach::Registered, std::move(caller));
    }
    add_dependents(later);
    plan_.graph = graph::infer_removal(plan_.to_delete, facts());
    if (app_namespace) add_last(std::move(*app_namespace));
    if (request_.postponed) return;
    for (auto& [key, kept] : kept_) {
      if (!taken_along_.contains(key)) plan_.kept.push_back(std::move(kept));
    }
  }

 private:
  bool goes(const Object& object) const { return !kept_.contains(object.key); }

  bool is_postponed(const ObjectKey& key) const {
    return request_.postponed && (graph::goes_last(key) || request_.postponed->contains(key));
  }

  void look_at(bool (*is_wanted)(const ObjectKey&)) {
    std::vector<cluster::Lookup> lookups;
    for (const ObjectKey& key : request_.keys) {
      if (is_wanted(key))
        lookups.push_back({plan_.catalog.find(key.group_kind()), key, detail_for_removal(key)});
    }
    auto live_objects =
        cluster::get_many(api_, lookups, request_.permissions.app ? request_.permissions.app->label() : "");
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      const ObjectKey& key = lookups[i].key;
      if (live_objects[i].is_present()) {
        live_.push_back(make_object(std::move(live_objects[i].object)));
      } else if (plan_.catalog.unknown_groups().contains(key.group)) {
        kept_.emplace(key, safety::Objection{key, format("the API {} is down", key.group)});
      } else if (live_objects[i].error) {
        plan_.unreadable.emplace(key, *live_objects[i].error);
      } else {
        plan_.absent.push_back(key);
      }
    }
  }

  // A flag takes it all the same, so it must not be reported as kept.
  void forget_what_goes_with_its_container() {
    std::set<GroupKind> defined;
    std::set<std::string> namespaces;
    for (const Object& object : live_) {
      if (goes(object) && object.key == kinds::kCrd) defined.insert(kind_defined_by(object.body));
      if (goes(object) && object.key == kinds::kNamespace) namespaces.insert(object.key.name);
    }
    for (const auto& [key, objection] : kept_) {
      if (defined.contains(key.group_kind()) || namespaces.contains(key.ns)) taken_along_.insert(key);
    }
  }

  safety::DeletionSet deletions() const {
    safety::DeletionSet deletions{.keys = request_.keys, .app = request_.permissions.app};
    for (const Object& object : live_) {
      if (!goes(object)) continue;
      const std::string uid{uid_of(object.body)};
      deletions.uids.insert(uid);
      if (object.key == kinds::kCrd && request_.permissions.delete_crds)
        deletions.forced_kinds[kind_defined_by(object.body)] = uid;
      if (object.key == kinds::kNamespace && request_.permissions.delete_namespaces) {
        deletions.forced_namespaces[object.key.name] = uid;
      }
    }
    return deletions;
  }

  void add_if_allowed(safety::Reach reach, Object object) {
    const auto verdict = plan_.judge->judge(object.body, reach);
    if (verdict) return add_deletion(*verdict, object, reach);
    kept_.try_emplace(object.key, verdict.error());
  }

  // Moves the object into the plan.
  void add_deletion(const safety::Permit& permit, Object& object,
                    safety::Reach reach = safety::Reach::Listed) {
    plan_.reaches.push_back(reach);
    plan_.permits.push_back(permit);
    ids_.emplace(uid_of(object.body), plan_.to_delete.size());
    plan_.to_delete.push_back(std::move(object));
  }

  // What goes along with something else is deleted by name where it must go while its operator runs.
  void add_dependents(const std::map<std::string, ObjectKey>& later) {
    safety::Uids seen;
    const auto add = [&](const safety::Dependent& dependent) {
      const std::string uid{uid_of(dependent.object)};
      if (dependent.roots.size() != 1 || dependent.objection() != nullptr || ids_.contains(uid) ||
          !seen.insert(uid).second)
        return;
      const std::string& root_uid = *dependent.roots.begin();
      const auto root = ids_.find(root_uid);
      if (root == ids_.end() && !later.contains(root_uid)) return;
      const ObjectKey root_key = root == ids_.end() ? later.at(root_uid) : plan_.to_delete[root->second].key;
      if (!is_built_in_group(root_key.group)) {
        plan_.children[root_uid].push_back(make_object(dependent.object));
      } else if (!items_at(dependent.object, "metadata.finalizers").empty()) {
        add_if_allowed(graph::goes_last(root_key) ? safety::Reach::Content : safety::Reach::Dependent,
                       make_object(dependent.object));
      }
    };
    for (const auto& definition : scanned_.crds) std::ranges::for_each(definition.instances.going, add);
    std::ranges::for_each(operated_workloads(), add);
    for (const auto& [name, contents] : scanned_.namespaces) {
      for (const safety::Dependent& dependent : contents.going) {
        if (!is_built_in_group(key_of(dependent.object).group)) add(dependent);
      }
    }
  }

  std::vector<safety::Dependent> operated_workloads() const {
    std::vector<safety::Dependent> workloads;
    const auto is_one = [](const safety::Dependent& dependent) {
      const ObjectKey key = key_of(dependent.object);
      return (key == kinds::kDeployment || key == kinds::kStatefulSet || key == kinds::kDaemonSet) &&
             !items_at(dependent.object, "metadata.ownerReferences").empty();
    };
    std::ranges::copy_if(scanned_.dependents, std::back_inserter(workloads), is_one);
    for (const auto& [name, contents] : scanned_.namespaces)
      std::ranges::copy_if(contents.going, std::back_inserter(workloads), is_one);
    return workloads;
  }

  graph::RemovalFacts facts() {
    graph::RemovalFacts facts{.needs = request_.needs};
    for (const safety::Dependent& workload : operated_workloads()) {
      for (const std::string& root : workload.roots) {
        if (ids_.contains(root)) facts.own_workloads.insert(ids_.at(root));
      }
    }
    for_each_index(run_.loop(), plan_.to_delete.size(), [&](ObjectId id) {
      const Object& caller = plan_.to_delete[id];
      if (!is_webhook_configuration(caller.key) && caller.key != kinds::kApiService) return;
      for (const ObjectKey& service : engine::services_called_by(caller.body)) {
        if (engine::state_of_backend(api_, service) != engine::BackendState::Up)
          facts.dead_backends.insert(id);
      }
    });
    return facts;
  }

  void add_last(Object app_namespace) {
    const graph::StepId others = plan_.graph.steps().size();
    plan_.app_namespace = plan_.to_delete.size();
    add_deletion(permits_.at(app_namespace.key), app_namespace);
    const graph::StepId last = plan_.graph.step(*plan_.app_namespace, graph::Milestone::Gone);
    for (graph::StepId other = 0; other < others; ++other) {
      plan_.graph.add_edge(last, {other, "home", "it holds the app's record"});
    }
  }

  engine::Run& run_;
  cluster::Api& api_;
  const safety::RemovalRequest& request_;
  RemovalPlan& plan_;
  Objects live_;
  std::map<ObjectKey, safety::Objection> kept_;
  std::map<ObjectKey, safety::Permit> permits_;
  std::set<ObjectKey> taken_along_;
  safety::ScanResult scanned_;

  std::map<std::string, ObjectId, std::less<>> ids_;
};

}  // namespace

bool RemovalPlan::writes() const {
  return !to_delete.empty() || std::ranges::any_of(kept, [](const safety::Objection& one) {
    return one.effect == safety::Objection::Effect::Release;
  });
}

bool report_unreadable(engine::Run& run, const RemovalPlan& plan) {
  for (const auto& [key, error] : plan.unreadable) {
    auto refusal = engine::explain_refusal(key, error, "read");
    run.fail(key, std::move(refusal.diagnostic), refusal.cause);
  }
  return plan.unreadable.empty();
}

Objects registered_at_run_time(cluster::Api& api, const std::set<ObjectKey>& services) {
  if (services.empty()) return {};
  Objects callers;
  // The server keeps one of its own for every API version of the cluster.
  const cluster::Query aggregated{.resource = cluster::resources::kApiServices,
                                  .labels = "!kube-aggregator.kubernetes.io/automanaged"};
  cluster::Page apis;
  all_of(api.loop(), {[&] { callers = cluster::list_webhook_configurations(api); },
                      [&] { apis = api.list(aggregated).value_or(cluster::Page{}); }});
  for (Json& item : apis.items) callers.push_back(make_object(std::move(item)));
  std::erase_if(callers, [&](const Object& caller) {
    const auto called = engine::services_called_by(caller.body);
    const auto by_url = [](const Json& webhook) { return at(webhook, "clientConfig.service").is_null(); };
    const auto by_installer = [](const Json& entry) {
      return ownership::is_installer(text_at(entry, "manager"));
    };
    return called.empty() || std::ranges::any_of(items_at(caller.body, "webhooks"), by_url) ||
           !std::ranges::all_of(called,
                                [&](const ObjectKey& service) { return services.contains(service); }) ||
           !ownership::apps_owning(caller.body).empty() ||
           std::ranges::any_of(managed_entries(caller.body), by_installer);
  });
  return callers;
}

RemovalPlan plan_removal(engine::Run& run, Catalog served, const safety::RemovalRequest& request) {
  RemovalPlan plan{.judge = std::make_unique<RemovalJudge>(run.api(), request), .catalog = std::move(served)};
  RemovalPlanner planner{run, request, plan};
  planner.look();
  planner.scan();
  planner.order();
  return plan;
}

}  // namespace keelson::app
