#include "engine/plan/preflight.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "engine/crd/upgrade_check.hpp"
#include "engine/dry_run/try_changes.hpp"
#include "engine/hooks/due_hooks.hpp"
#include "engine/hooks/hooks.hpp"
#include "engine/plan/field_check.hpp"
#include "engine/plan/missing_namespaces.hpp"
#include "engine/plan/object_plans.hpp"
#include "engine/plan/takeovers.hpp"
#include "engine/webhooks/suspension.hpp"
#include "graph/leftovers.hpp"
#include "graph/missing_kinds.hpp"
#include "health/wait_for.hpp"
#include "manifest/kinds.hpp"
#include "manifest/lifecycle.hpp"
#include "schema/prepare.hpp"

namespace keelson::engine {
namespace {

class Planner {
 public:
  Planner(Run& run, Preflight& result, const LiveNamespaces& namespaces)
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
    const Work find_autoscalers = [this] { autoscaled_ = find_autoscaled(api_, plan_.objects, namespaces_); };
    all_of(run_.loop(), {[&] { look(likely_label); }, find_autoscalers, think});
    if (!needs_filtering_) report(check_namespaces(plan_, keys_, state_.catalog, namespaces_));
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
    report(check_namespaces(plan_, keys_, state_.catalog, namespaces_));
  }

  void decide(const Inventory& inventory) {
    plan_objects(plan_, state_, inventory, namespaces_, autoscaled_);
    for (const auto& [key, entry] : inventory) {
      if (!keys_.contains(key) && !left_out_.contains(key)) plan_.retired.insert(key);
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

  void check_wait_for(const Object& object) {
    const std::string_view test = annotation(object.body, health::kWaitForAnnotation);
    if (auto valid = test.empty() ? Result<>{} : health::validate_test(test); !valid) {
      valid.error().where = object.where;
      errors_.push_back(valid.error());
    }
  }

  void look(const std::string& likely_label) {
    std::vector<cluster::Lookup> lookups;
    for (const Object& object : plan_.objects) {
      const Resource* resource = plan_.served.find(object);
      if (resource == nullptr) resource = plan_.served.find(object.key.group_kind());
      if (object.key == kinds::kNamespace || namespace_of(namespaces_, object.key).is_absent())
        resource = nullptr;
      // CRDs are large, and discovery tells whether they are served.
      const bool whole =
          object.key != kinds::kCrd && health::depends_on_status(object, plan_.policy.wait_for);
      lookups.push_back({resource, object.key, whole ? cluster::Detail::Whole : cluster::Detail::Metadata});
    }
    auto live_objects = cluster::get_many(api_, lookups, likely_label);
    for (ObjectId id = 0; id < live_objects.size(); ++id) {
      const ObjectKey& key = plan_.objects[id].key;
      if (key == kinds::kNamespace) live_objects[id] = namespace_of(namespaces_, key);
      state_.objects[id].live = std::move(live_objects[id]);
    }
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

  Run& run_;
  cluster::Api& api_;
  ApplyPlan& plan_;
  ApplyState& state_;
  Diagnostics& errors_;
  const LiveNamespaces& namespaces_;
  std::set<ObjectKey> keys_, left_out_;
  Autoscaled autoscaled_;
  bool needs_filtering_ = false;
  FieldCheck fields_{api_, plan_};
};

}  // namespace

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
  foresee_schema_changes(result.plan);
  planner.check_fields();
  if (result.errors.empty() && plan.policy.tries_changes)
    planner.report(try_changes(run, plan, result.state));
  planner.report(check_suspensions(plan));
  planner.report(warn_of_takeovers(run.api(), plan, result.state));
  return result;
}

}  // namespace keelson::engine
