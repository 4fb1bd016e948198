#include "ops/status/status.hpp"

#include <numeric>

#include "app/record/drift.hpp"
#include "app/record/store.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "cluster/resources.hpp"
#include "engine/plan/preflight.hpp"
#include "engine/wait/deletion.hpp"
#include "engine/wait/diagnosis.hpp"
#include "engine/wait/pod_monitor.hpp"
#include "engine/wait/readiness.hpp"
#include "manifest/kinds.hpp"
#include "ops/components.hpp"
#include "ops/policy.hpp"
#include "ops/status/apps.hpp"

namespace keelson::ops {
namespace {

// Logs and events cost several requests an object.
constexpr std::size_t kMostDiagnosedInDepth = 20;
constexpr std::size_t kAppsAtOnce = 4;

ObjectHealth object_health_of(health::State state) {
  switch (state) {
    case health::State::Ready: return ObjectHealth::Ready;
    case health::State::Unverified: return ObjectHealth::Unverified;
    case health::State::Progressing: return ObjectHealth::Progressing;
    case health::State::Failed: return ObjectHealth::Failed;
  }
  return ObjectHealth::Unknown;
}

// Puts the latest revision through the preflight of an apply, and reads the answer off its plan.
class StatusReader {
 public:
  // The preflight's own verdicts are about a write that will not happen, so they go to a run of their own.
  StatusReader(cluster::Api& api, const ownership::AppId& app, const std::vector<std::string>& only)
      : api_(api), app_(app), only_(only), preflight_(api.loop(), api.cluster(), {}, 0s) {}

  Result<StatusReading> run() {
    app::Store store{api_, app_};
    auto record = store.load();
    if (!record) return record.error();
    if (!*record) return no_such_app(app_);
    found_.status.app = summarise(app_, **record);
    watch({cluster::resources::kSecrets, app_.ns, "", cluster::name_selector(app_.record_name())});
    if ((*record)->latest() == nullptr) return std::move(found_);
    if (auto planned = plan(store, **record); !planned) return planned.error();
    all_of(api_.loop(), {[this] { judge_objects(); }, [this] { find_retired(); }});
    return std::move(found_);
  }

 private:
  Result<> plan(app::Store& store, app::Record& record) {
    if (auto known = check_component_names(only_, record.latest()->sources); !known) return known;
    auto input = store.input_of(*record.latest());
    if (!input) {
      // An uninstall may have erased the record since its head was read.
      const auto now = store.load();
      return now && !*now ? no_such_app(app_) : input.error();
    }
    mask_decrypted(preflight_, input->provenance.sources);
    if (!only_.empty()) input = select_components(std::move(*input), only_);
    std::erase_if(record.inventory, [&](const auto& entry) {
      return !only_.empty() && !includes(only_, entry.second.component);
    });
    sources_ = input->provenance.sources;
    const app::Settings& settings = record.latest()->settings;
    ApplyOptions options;
    options.wait_for = settings.wait_for;
    options.ignore_fields = settings.ignore_fields;
    options.expect_crds = settings.expect_crds;
    auto policy = apply_policy(options, app_);
    if (!policy) return policy.error();
    if (auto added = add_source_options(*input, *policy); !added) return added;
    // A hook comes and goes with a run, and says nothing about the app between runs.
    policy->hooks.enabled = false;
    auto cluster_info = engine::read_cluster_info(api_, engine::namespaces_of(input->objects, app_.ns));
    if (!cluster_info) return cluster_info.error();
    app::settle_scopes(record, cluster_info->served);
    auto preflight = engine::plan_apply(preflight_, std::move(input->objects), app_.ns,
                                        std::move(*cluster_info), record.inventory, std::move(*policy));
    plan_ = std::move(preflight.plan);
    state_ = std::move(preflight.state);
    return {};
  }

  void judge_objects() {
    std::vector<std::size_t> ids(plan_.objects.size());
    std::iota(ids.begin(), ids.end(), 0);
    std::ranges::sort(ids, {}, [this](std::size_t id) -> const ObjectKey& { return plan_.objects[id].key; });
    std::vector<ObjectStatus>& objects = found_.status.objects;
    objects.resize(ids.size());
    for_each_index(api_.loop(), ids.size(), [&](std::size_t i) { objects[i] = judge(ids[i]); });
    std::vector<std::size_t> unhealthy;
    for (std::size_t i = 0; i < ids.size() && unhealthy.size() < kMostDiagnosedInDepth; ++i) {
      if (!objects[i].healthy() && state_.objects[ids[i]].live.is_present()) unhealthy.push_back(i);
    }
    for_each_index(api_.loop(), unhealthy.size(),
                   [&](std::size_t i) { deepen(ids[unhealthy[i]], *objects[unhealthy[i]].diagnosis); });
  }

  ObjectStatus judge(std::size_t id) {
    const Object& object = plan_.objects[id];
    const engine::ObjectPlan& planned = plan_.object_plans[id];
    engine::ObjectState& current = state_.objects[id];
    ObjectStatus status{.object = object.key, .drift = app::drift_of(object, planned, current, plan_.policy)};
    status.component = component_of(object, sources_);
    if (status.drift == Drift::Edited) {
      status.drifted_fields =
          app::lost_fields(object.body, current.live.object, app_.manager(), planned.external);
    }
    for (const ownership::AddedField& added : app::added_to(object, planned, current, plan_.policy)) {
      if (status.drift == Drift::None) status.drift = Drift::Edited;
      for (const std::string& name : added.names)
        status.drifted_fields.push_back(format("{} (added by {})", name, added.manager));
    }
    std::tie(status.health, status.reason) = health_of(object, planned, current);
    status.reason = preflight_.redactor()(std::move(status.reason));
    if (!status.healthy()) status.diagnosis = headline(status, object.where);
    note_watch(object, current.live);
    return status;
  }

  std::pair<ObjectHealth, std::string> health_of(const Object& object, const engine::ObjectPlan& planned,
                                                 engine::ObjectState& current) {
    if (planned.mode == engine::ApplyMode::AlreadyRan) return {ObjectHealth::Ready, "it has already run"};
    // Of a CRD the preflight reads only the metadata, which is enough while its kind is served.
    const bool is_crd = object.key == kinds::kCrd;
    if (is_crd && current.live.is_present() && plan_.served.find(kind_defined_by(object.body)) == nullptr) {
      current.live = cluster::look_at(api_, cluster::target_of(cluster::resources::kCrds, object.key),
                                      cluster::Detail::Whole);
    }
    const Json& live = current.live.object;
    if (current.live.error) return {ObjectHealth::Unknown, current.live.error->message};
    if (live.is_null() && plan_.served.unknown_groups().contains(object.key.group)) {
      return {ObjectHealth::Unknown, format("the API {} is down", object.key.group)};
    }
    if (live.is_null()) return {ObjectHealth::Missing, "it is not on the cluster"};
    if (current.live.detail != cluster::Detail::Whole) {
      if (is_terminating(live)) return {ObjectHealth::Progressing, "it is being deleted"};
      return {ObjectHealth::Ready, ""};
    }
    health::Circumstances circumstances{.wait_for = plan_.policy.wait_for};
    if (!health::assess(live, circumstances).counts_as_ready()) {
      if (object.key == kinds::kClaim) {
        circumstances.claim_binds_on_first_use = engine::binds_on_first_use(api_, live);
      } else if (object.key == kinds::kDaemonSet) {
        circumstances.pods_on_nodes_down_already = engine::pods_on_down_nodes(api_, live);
      }
    }
    health::Health verdict = health::assess(live, circumstances);
    return {object_health_of(verdict.state), std::move(verdict.reason)};
  }

  static Diagnostic headline(const ObjectStatus& status, const Location& where) {
    const std::string name = to_string(status.object);
    Diagnostic diagnosis{.code = "unhealthy", .where = where, .notes = {status.reason}};
    if (status.health == ObjectHealth::Missing) {
      diagnosis.message = name + " is missing";
      diagnosis.notes.clear();
      diagnosis.help = "apply the app again to create it";
    } else if (status.health == ObjectHealth::Unknown) {
      diagnosis.message = name + " cannot be read";
    } else {
      diagnosis.message = name + (status.health == ObjectHealth::Failed ? " has failed" : " is not ready");
    }
    return diagnosis;
  }

  void deepen(std::size_t id, Diagnostic& diagnosis) {
    const ObjectKey& key = plan_.objects[id].key;
    const Json& live = state_.objects[id].live.object;
    const Resource* resource = plan_.served.find(key.group_kind());
    if (is_terminating(live) && resource != nullptr) {
      engine::explain_terminating(api_, cluster::target_of(*resource, key), diagnosis);
    } else {
      engine::diagnose(preflight_, live, diagnosis);
      if (is_workload(key) && key != kinds::kCronJob) watch(engine::pods_of(live));
    }
    for (std::string& note : diagnosis.notes) note = preflight_.redactor()(std::move(note));
  }

  void find_retired() {
    std::vector<cluster::Lookup> lookups;
    for (const ObjectKey& key : plan_.retired) {
      if (key != kinds::kNamespace.key("", app_.ns))
        lookups.push_back({plan_.served.find(key.group_kind()), key});
    }
    const auto live_objects = cluster::get_many(api_, lookups, app_.label());
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      if (live_objects[i].is_absent()) continue;
      found_.status.retired.push_back(lookups[i].key);
      watch({*lookups[i].resource, lookups[i].key.ns, app_.label()});
    }
  }

  // An object without the app's label shows only in a watch of its whole kind.
  void note_watch(const Object& object, const cluster::LiveObject& live) {
    const Resource* resource = plan_.served.find(object.key.group_kind());
    if (resource == nullptr) {
      found_.all_can_be_watched = false;
      return;
    }
    const bool is_labelled = members_at(live.object, "metadata.labels").contains(app_.label());
    watch({*resource, object.key.ns, is_labelled ? app_.label() : ""});
  }

  void watch(cluster::Query query) {
    query.detail = cluster::Detail::Metadata;
    const std::string name =
        format("{} {} {}", cluster::path_of(query.resource, query.ns), query.labels, query.fields);
    found_.watched.try_emplace(name, std::move(query));
  }

  cluster::Api& api_;
  const ownership::AppId& app_;
  const std::vector<std::string>& only_;
  std::vector<SourceInfo> sources_;
  engine::Run preflight_;
  engine::ApplyPlan plan_;
  engine::ApplyState state_;
  StatusReading found_;
};

}  // namespace

Result<StatusReading> read_status(cluster::Api& api, const ownership::AppId& app,
                                  const std::vector<std::string>& only) {
  return StatusReader{api, app, only}.run();
}

Result<std::vector<AppStatus>> list_statuses(cluster::Api& api, const std::string& ns) {
  const auto apps = list_apps(api, ns);
  if (!apps) return apps.error();
  std::vector<AppStatus> statuses(apps->size());
  const auto examine = [&](std::size_t i) {
    AppSummary& app = statuses[i].app = (*apps)[i];
    if (app.problem) return;
    auto reading = read_status(api, {app.ns, app.name});
    if (reading) {
      statuses[i] = std::move(reading->status);
    } else {
      app.problem = reading.error();
    }
  };
  for_each_index(api.loop(), statuses.size(), examine, kAppsAtOnce);
  // It has been deleted meanwhile.
  std::erase_if(statuses, [](const AppStatus& one) {
    return one.app.problem && one.app.problem->code == "no-such-app";
  });
  return statuses;
}

}  // namespace keelson::ops
