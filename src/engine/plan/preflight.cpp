#include "engine/plan/preflight.hpp"

#include <array>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "cluster/resources.hpp"
#include "engine/crd/upgrade_check.hpp"
#include "engine/dry_run/try_changes.hpp"
#include "engine/hooks/due_hooks.hpp"
#include "engine/hooks/hooks.hpp"
#include "engine/plan/field_check.hpp"
#include "engine/plan/takeovers.hpp"
#include "engine/webhooks/suspension.hpp"
#include "graph/leftovers.hpp"
#include "graph/missing_kinds.hpp"
#include "graph/rbac.hpp"
#include "health/wait_for.hpp"
#include "manifest/kinds.hpp"
#include "manifest/lifecycle.hpp"
#include "manifest/namespaces.hpp"
#include "ownership/added_fields.hpp"
#include "safety/losses.hpp"
#include "schema/prepare.hpp"

namespace keelson::engine {
namespace {

class Planner {
 public:
  Planner(Run& run, Preflight& result, const std::map<std::string, cluster::LiveObject>& namespaces)
      : run_(run),
        api_(run.api()),
        plan_(result.plan),
        state_(result.state),
        errors_(result.errors),
        namespaces_(namespaces) {}

  void report(const Diagnostics& diagnostics) {
    for (const Diagnostic& diagnostic : diagnostics) {
      if (is_error(diagnostic)) {
        errors_.push_back(diagnostic);
      } else {
        run_.note(diagnostic);
      }
    }
  }

  void prepare(Objects objects, const std::string& default_ns) {
    const auto live_definition = [this](const Resource& resource) {
      return api_.find({cluster::resources::kCrds, "", resource.plural + "." + resource.group})
          .value_or(nullptr);
    };
    auto prepared = schema::prepare(std::move(objects), plan_.served, default_ns, live_definition);
    report(prepared.diagnostics);
    // Hooks that run by themselves were checked with their bundle.
    Diagnostics problems =
        plan_.policy.hooks.only ? Diagnostics{} : graph::check_annotations(prepared.objects);
    // An earlier release may have recorded these, and applied them.
    if (plan_.policy.permissions.rolls_back)
      std::erase_if(problems, [](const Diagnostic& problem) {
        return problem.code == "bad-keep-mark" || problem.code == "unsupported-annotation";
      });
    report(problems);
    plan_.has_components = std::ranges::any_of(
        plan_.policy.hooks.sources, [](const auto& source) { return !source.second.component.empty(); });
    if (plan_.policy.hooks.operation != Operation::Test) std::erase_if(prepared.objects, is_never_run);
    plan_.objects = std::move(prepared.objects);
    needs_filtering_ = needs_filtering(plan_.objects);
    state_.catalog = std::move(prepared.catalog);
    if (plan_.policy.skip_missing)
      plan_.skipped = graph::take_out_missing(plan_.objects, state_.catalog, plan_.policy.expected_groups);
    for (Object& object : plan_.objects) {
      if (object.key.name.empty()) generate_name(object);
      keys_.insert(object.key);
      if (object.key == kinds::kSecret) run_.redactor().learn(object.body);
      check_wait_for(object);
    }
  }

  void leave_out(Objects objects) {
    std::erase_if(objects, [this](const Object& object) { return keys_.contains(object.key); });
    for (const Object& object : objects) {
      left_out_.insert(object.key);
      plan_.other_hashes.emplace(object.source, hash_of(object.body));
    }
    plan_.left_out = std::move(objects);
  }

  // The requests are on their way while the processor works on the rest.
  void look_and_order(const Inventory& inventory) {
    // Before a first install nothing has the label, and asking for it would waste a round trip.
    const std::string likely_label = inventory.empty() ? "" : plan_.policy.label;
    plan_.object_plans.resize(plan_.objects.size());
    state_.objects.resize(plan_.objects.size());
    const Work think = [&] {
      hash();
      all_of(run_.loop(), {[&] { report(fields_.check_changed(inventory)); },
                           [this] {
                             run_.loop().sleep(0s);
                             if (!needs_filtering_) order();
                           }});
    };
    all_of(run_.loop(), {[&] { look(likely_label); }, [this] { find_autoscalers(); }, think});
    if (!needs_filtering_) check_namespaces();
  }

  // Which hooks run depends on what is on the cluster, so a bundle that has any is ordered only now.
  void choose_hooks(const Inventory& inventory) {
    if (!needs_filtering_) return;
    const DueHooks due = due_hooks(plan_, state_, inventory);
    report(due.notes);
    filter_hooks(plan_, state_, due.filter);
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      if (!plan_.is_hook(id) || !plan_.object_plans[id].writes()) continue;
      if (auto can_run = check_hook_can_run(plan_, id, state_.objects[id].live.object); !can_run) {
        can_run.error().where = plan_.objects[id].where;
        errors_.push_back(std::move(can_run.error()));
      }
    }
    order();
    check_namespaces();
  }

  void decide(const Inventory& inventory) {
    find_terminating_kinds();
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const Object& object = plan_.objects[id];
      ObjectPlan& planned = plan_.object_plans[id];
      ObjectState& current = state_.objects[id];
      const bool is_autoscaled =
          autoscaled_.contains(object.key) || (autoscalers_unknown_in_.contains(object.key.ns) &&
                                               ownership::is_scaled_by_controller(current.live.object));
      planned.external = ownership::external_fields(object, is_autoscaled, plan_.policy.ignored_fields);
      planned.release = release_for(object, current.live.object);
      planned.was_absent = current.live.is_absent();
      planned.was_overdue = health::is_overdue(current.live.object);
      std::optional<ownership::Origin> recorded;
      if (const auto entry = inventory.find(object.key); entry != inventory.end()) {
        recorded = entry->second.origin;
        current.entry = entry->second;
        planned.mode = mode_of(object, planned, current);
      }
      planned.origin = current.live.is_known() && planned.mode != ApplyMode::AlreadyRan
                           ? ownership::origin_of(current.live.object, plan_.policy.permissions.app, recorded)
                           : recorded.value_or(ownership::Origin::Found);
      planned.runs_again = object.key == kinds::kJob && !hook_of(object) &&
                           has_condition(current.live.object, "Failed") &&
                           !is_terminating(current.live.object);
      if (planned.runs_again) planned.mode = ApplyMode::Write;
      if (plan_.policy.strict && !hook_of(object)) {
        planned.unwanted = ownership::added_fields(object.body, current.live.object, planned.external);
        current.loses = safety::loss_by_removing(current.live.object, planned.unwanted);
        if (planned.mode == ApplyMode::Unchanged && !planned.unwanted.empty())
          planned.mode = ApplyMode::Write;
      }
      const Handling handling = handling_of(object.body);
      if (handling == Handling::Await) planned.mode = ApplyMode::Await;
      if (handling == Handling::CreateOnly && current.live.is_present() &&
          !is_terminating(current.live.object)) {
        planned.mode = ApplyMode::Unchanged;
      }
    }
    for (const auto& [key, entry] : inventory) {
      if (!keys_.contains(key) && !left_out_.contains(key)) plan_.retired.insert(key);
    }
  }

  void foresee_schema_changes() {
    std::set<GroupKind> defined;
    std::set<ObjectId> bringers;
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const Object& object = plan_.objects[id];
      if (!plan_.object_plans[id].writes()) continue;
      if (object.key == kinds::kCrd) defined.insert(kind_defined_by(object.body));
      if (graph::may_bring_schemas(object)) bringers.insert(id);
    }
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const ObjectKey& key = plan_.objects[id].key;
      // What an object brings comes too late for itself.
      const bool others_may_bring_one = bringers.size() > bringers.count(id);
      plan_.object_plans[id].schema_may_change =
          !is_built_in_group(key.group) && (others_may_bring_one || defined.contains(key.group_kind()));
    }
  }

  void check_fields() { report(fields_.check_rest(state_)); }

  void guard_crds(const Inventory& inventory) {
    for_each_index(run_.loop(), plan_.objects.size(), [&](ObjectId id) {
      const Object& crd = plan_.objects[id];
      ObjectPlan& planned = plan_.object_plans[id];
      ObjectState& current = state_.objects[id];
      if (crd.key != kinds::kCrd || !planned.writes() || current.live.is_absent()) return;
      current.live = cluster::look_at(api_, cluster::target_of(cluster::resources::kCrds, crd.key),
                                      cluster::Detail::Whole);
      if (current.live.error)
        return errors_.push_back(explain(*current.live.error, "read " + to_string(crd.key)));
      if (current.live.is_absent() || is_terminating(current.live.object)) return;
      CrdPolicy policy = crd_policy_of(plan_);
      policy.inventory = &inventory;
      // Helm never changes a CRD of crds/, so a cluster's admin may well have put in a later one.
      policy.keeps_covering = crd.is_from_crds_folder && planned.origin == ownership::Origin::Found;
      const CrdVerdict verdict = judge_crd_upgrade(api_, crd, current.live.object, plan_.objects, policy);
      report(verdict.diagnostics);
      current.loses = verdict.loses;
      if (verdict.rests_on_instances) planned.instances_judged_at = run_.loop().now();
      if (verdict.action == CrdAction::Migrate) planned.mode = ApplyMode::Migrate;
      if (verdict.action == CrdAction::KeepLive) planned.mode = ApplyMode::KeepLive;
    });
  }

 private:
  using ObjectId = graph::ObjectId;

  // Chosen here, so that the object is recorded before it exists. An app's gets the same name until it
  // changes.
  void generate_name(Object& object) {
    constexpr std::size_t kLongestPrefix = 58, kSuffix = 5;
    std::string seed = plan_.policy.label.empty() ? std::to_string(run_.loop().random()())
                                                  : plan_.policy.manager + to_canonical_json(object.body);
    do {
      seed = short_digest(seed);
      object.key.name =
          string_at(object.body, "metadata.generateName").substr(0, kLongestPrefix) + seed.substr(0, kSuffix);
    } while (keys_.contains(object.key));
    make_at(object.body, "metadata.name") = object.key.name;
  }

  // Helm marks neither hooks nor crds/. An object that two releases share keeps the marks of the first.
  std::optional<ownership::HelmRelease> release_for(const Object& object, const Json& live) const {
    const auto found = plan_.policy.releases.find(object.source);
    if (found == plan_.policy.releases.end() || object.is_from_crds_folder || hook_of(object))
      return std::nullopt;
    const ownership::HelmRelease& release = found->second;
    if (object.body == bare_namespace(release.ns)) return std::nullopt;
    const std::string marked = ownership::helm_release_of(live);
    const bool is_anothers = !marked.empty() && marked != format("{}/{}", release.ns, release.name) &&
                             !ownership::other_apps(live, plan_.policy.permissions.app).empty();
    return is_anothers ? std::nullopt : std::optional{release};
  }

  void check_wait_for(const Object& object) {
    const std::string_view test = annotation(object.body, health::kWaitForAnnotation);
    if (auto valid = test.empty() ? Result<>{} : health::validate_test(test); !valid) {
      valid.error().where = object.where;
      errors_.push_back(valid.error());
    }
  }

  const cluster::LiveObject& namespace_of(const ObjectKey& key) const {
    static const cluster::LiveObject kNotLookedAt = cluster::LiveObject::not_looked_at();
    const auto found = namespaces_.find(key == kinds::kNamespace ? key.name : key.ns);
    return found != namespaces_.end() ? found->second : kNotLookedAt;
  }

  void look(const std::string& likely_label) {
    std::vector<cluster::Lookup> lookups;
    for (const Object& object : plan_.objects) {
      const Resource* resource = plan_.served.find(object);
      if (resource == nullptr) resource = plan_.served.find(object.key.group_kind());
      if (object.key == kinds::kNamespace || namespace_of(object.key).is_absent()) resource = nullptr;
      // CRDs are large, and discovery tells whether they are served.
      const bool whole =
          object.key != kinds::kCrd && health::depends_on_status(object, plan_.policy.wait_for);
      lookups.push_back({resource, object.key, whole ? cluster::Detail::Whole : cluster::Detail::Metadata});
    }
    auto live_objects = cluster::get_many(api_, lookups, likely_label);
    for (ObjectId id = 0; id < live_objects.size(); ++id) {
      const ObjectKey& key = plan_.objects[id].key;
      if (key == kinds::kNamespace) live_objects[id] = namespace_of(key);
      state_.objects[id].live = std::move(live_objects[id]);
    }
  }

  void find_autoscalers() {
    std::set<std::string> scalable;
    for (const Object& object : plan_.objects) {
      if (auto target = ownership::scaled_by(object.body)) autoscaled_.insert(std::move(*target));
      const bool has_replicas = object.key == kinds::kDeployment || object.key == kinds::kStatefulSet ||
                                (!object.key.ns.empty() && !at(object.body, "spec.replicas").is_null());
      if (has_replicas && !namespace_of(object.key).is_absent()) scalable.insert(object.key.ns);
    }
    const std::vector<std::string> each(scalable.begin(), scalable.end());
    for_each_index(run_.loop(), each.size(), [&](std::size_t i) {
      const auto listed = api_.list({cluster::resources::kAutoscalers, each[i]});
      if (!listed) {
        autoscalers_unknown_in_.insert(each[i]);
        return;
      }
      for (const Json& autoscaler : listed->items) autoscaled_.insert(*ownership::scaled_by(autoscaler));
    });
  }

  // Gives way now and then, so that the requests keep moving.
  void hash() {
    Instant gave_way = run_.loop().now();
    run_.loop().sleep(0s);
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const std::string text = to_canonical_json(plan_.objects[id].body);
      plan_.object_plans[id].hash = short_digest(text);
      plan_.object_plans[id].bytes = text.size();
      if (run_.loop().now() < gave_way + 2ms) continue;
      run_.loop().sleep(0s);
      gave_way = run_.loop().now();
    }
  }

  // A CRD is of no use to a hook that is an instance of a version which it does not serve yet.
  std::set<ObjectKey> usable_by_hooks() const {
    std::set<GroupKind> unserved;
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      if (plan_.is_hook(id) && plan_.served.find(plan_.objects[id]) == nullptr)
        unserved.insert(plan_.objects[id].key.group_kind());
    }
    std::set<ObjectKey> keys;
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      const Object& object = plan_.objects[id];
      const cluster::LiveObject& live = state_.objects[id].live;
      if (live.is_present() && !is_terminating(live.object) &&
          (object.key != kinds::kCrd || !unserved.contains(kind_defined_by(object.body))))
        keys.insert(object.key);
    }
    return keys;
  }

  void order() {
    graph::InferenceInputs inputs{.catalog = state_.catalog,
                                  .expected_groups = plan_.policy.expected_groups,
                                  .waits = plan_.policy.wait,
                                  .needs = plan_.policy.needs};
    for (const Object& configuration : plan_.webhook_configurations) {
      if (!is_suspended(configuration, plan_.policy)) inputs.webhook_configurations.push_back(configuration);
    }
    for (const auto& [name, live] : namespaces_) {
      if (live.is_present()) inputs.namespaces.push_back(make_object(live.object));
    }
    if (needs_filtering_) inputs.existing = usable_by_hooks();
    plan_.order = graph::infer_install(plan_.objects, inputs, plan_.positions);
    for (const Diagnostic& finding : plan_.order.diagnostics) {
      if (finding.severity != Severity::Note) report({finding});
    }
  }

  // A namespace that nothing here could make would fail the run halfway.
  void check_namespaces() {
    std::map<std::string, const Object*> missing;
    for (const Object& object : plan_.objects) {
      if (!object.key.ns.empty() && state_.catalog.find(object) != nullptr &&
          namespace_of(object.key).is_absent() && !keys_.contains(kinds::kNamespace.key("", object.key.ns))) {
        missing.try_emplace(object.key.ns, &object);
      }
    }
    missing.erase(plan_.policy.app_namespace);
    if (missing.empty() || graph::any_workload_may_create_namespaces(plan_.objects)) return;
    for (const auto& [name, first] : missing) {
      // A custom resource, such as a tenant or a profile, may ask its operator for a namespace of that name.
      const auto may_ask_for_it = [&](const Object& object) {
        return !is_built_in_group(object.key.group) && object.key.ns != name &&
               (contains(name, object.key.name) || contains(to_json(object.body), to_json(Json(name))));
      };
      if (std::ranges::any_of(plan_.objects, may_ask_for_it)) continue;
      errors_.push_back(Diagnostic{
          .code = "missing-namespace",
          .message = format("{} is in namespace {}, which does not exist", to_string(first->key), name),
          .where = first->where,
          .help = "add the Namespace to the bundle, or create it first"});
    }
  }

  void find_terminating_kinds() {
    for (ObjectId id = 0; id < plan_.objects.size(); ++id) {
      if (plan_.objects[id].key == kinds::kCrd && is_terminating(state_.objects[id].live.object)) {
        terminating_kinds_.insert(kind_defined_by(plan_.objects[id].body));
      }
    }
  }

  ApplyMode mode_of(const Object& object, const ObjectPlan& planned, const ObjectState& current) const {
    const Json& live = current.live.object;
    if (current.entry.hash != planned.hash || is_terminating(namespace_of(object.key).object))
      return ApplyMode::Write;
    if (current.entry.completed && (current.live.is_absent() || is_terminating(live)))
      return ApplyMode::AlreadyRan;
    const bool going = is_terminating(live) || terminating_kinds_.contains(object.key.group_kind());
    const bool as_left =
        current.live.is_present() && uid_of(live) == current.entry.uid &&
        ownership::fingerprint(live, plan_.policy.manager, planned.external) == current.entry.fingerprint;
    const bool suspended =
        is_webhook_configuration(object.key) && is_suspended(make_object(live), plan_.policy);
    return as_left && !going && !suspended ? ApplyMode::Unchanged : ApplyMode::Write;
  }

  Run& run_;
  cluster::Api& api_;
  ApplyPlan& plan_;
  ApplyState& state_;
  Diagnostics& errors_;
  const std::map<std::string, cluster::LiveObject>& namespaces_;
  std::set<ObjectKey> keys_, left_out_, autoscaled_;
  std::set<std::string> autoscalers_unknown_in_;  // Namespaces.
  std::set<GroupKind> terminating_kinds_;
  bool needs_filtering_ = false;
  FieldCheck fields_{api_, plan_};
};

}  // namespace

std::set<std::string> namespaces_of(const Objects& objects, const std::string& default_ns) {
  std::set<std::string> names{default_ns};
  for (const Object& object : objects)
    names.insert(object.key == kinds::kNamespace ? object.key.name : object.key.ns);
  names.erase("");
  return names;
}

Result<ClusterInfo> read_cluster_info(cluster::Api& api, const std::set<std::string>& namespaces) {
  ClusterInfo cluster_info;
  const Work look_at_namespaces = [&] {
    std::vector<cluster::Lookup> lookups;
    lookups.reserve(namespaces.size());
    for (const std::string& name : namespaces) {
      lookups.push_back(
          {&cluster::resources::kNamespaces, kinds::kNamespace.key("", name), cluster::Detail::Whole});
    }
    auto live_objects = cluster::get_many(api, lookups);
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      cluster_info.namespaces.emplace(lookups[i].key.name, std::move(live_objects[i]));
    }
  };
  TaskGroup others{api.loop()};
  others.spawn(look_at_namespaces);
  others.spawn([&] { cluster_info.webhook_configurations = cluster::list_webhook_configurations(api); });
  auto served = cluster::discover(api);
  if (!served) return served.error();
  others.join();
  cluster_info.served = std::move(*served);
  return cluster_info;
}

Preflight plan_apply(Run& run, Objects objects, const std::string& default_ns, ClusterInfo cluster_info,
                     const Inventory& inventory, ApplyPolicy policy, Objects left_out) {
  Preflight result{{.policy = std::move(policy),
                    .served = std::move(cluster_info.served),
                    .webhook_configurations = std::move(cluster_info.webhook_configurations)}};
  const ApplyPlan& plan = result.plan;
  Planner planner{run, result, cluster_info.namespaces};
  planner.prepare(std::move(objects), default_ns);
  planner.leave_out(std::move(left_out));
  planner.look_and_order(inventory);
  planner.decide(inventory);
  planner.choose_hooks(inventory);
  planner.guard_crds(inventory);
  planner.foresee_schema_changes();
  planner.check_fields();
  if (result.errors.empty() && plan.policy.tries_changes)
    planner.report(try_changes(run, plan, result.state));
  planner.report(check_suspensions(plan));
  planner.report(warn_of_takeovers(run.api(), plan, result.state));
  return result;
}

}  // namespace keelson::engine
