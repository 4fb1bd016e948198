#include "operator/steps/drift_watcher.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/scope_exit.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "cluster/resources.hpp"
#include "cluster/watch.hpp"
#include "manifest/kinds.hpp"
#include "manifest/managed_fields.hpp"
#include "ownership/app_id.hpp"
#include "ownership/fields.hpp"

namespace keelson::modules {

struct DriftWatcher::Fingerprint {
  std::string digest;
  std::vector<std::string> modules;  // Those whose apps have applied the object.
};

// The watch of one kind: for Step::Heal of the objects with our label, and for Step::Crds of all CRDs, since
// one that is kept for being newer has no label of ours.
struct DriftWatcher::KindWatch {
  KindWatch(Loop& loop, GroupKind watched, Step healer)
      : kind(std::move(watched)), step(healer), task(loop) {}

  GroupKind kind;
  Step step;
  std::set<std::string> modules;
  std::optional<Instant> live_since;
  bool has_tried = false;
  std::map<std::string, Fingerprint> seen;  // By UID.
  TaskGroup task;
};

DriftWatcher::DriftWatcher(Context context, std::function<void(const WorkId&)> on_drift)
    : context_(context), on_drift_(std::move(on_drift)), changed_(context.loop()) {
  served_.add(cluster::resources::kCrds);
}

DriftWatcher::~DriftWatcher() = default;

DriftWatcher::KindWatch& DriftWatcher::watch_for(const GroupKind& kind, Step step) {
  auto& watch = watches_[{kind, step}];
  if (!watch) {
    watch = std::make_unique<KindWatch>(context_.loop(), kind, step);
    watch->task.spawn([this, &watched = *watch] { keep_watching(watched); });
  }
  return *watch;
}

void DriftWatcher::watch_kinds(const WorkId& id, const std::set<GroupKind>& kinds, Instant since) {
  for (auto& [key, watch] : watches_) {
    if (watch->step == id.step) watch->modules.erase(id.module);
  }
  for (const GroupKind& kind : kinds) {
    KindWatch& watch = watch_for(kind, id.step);
    watch.modules.insert(id.module);
    if (watch.live_since > since) on_drift_(id);
  }
  close_unused_watches();
  const auto is_starting = [&](const auto& entry) {
    return entry.second->modules.contains(id.module) && !entry.second->has_tried;
  };
  changed_.wait([&] { return std::ranges::none_of(watches_, is_starting); });
}

void DriftWatcher::watch_crds(const WorkId& id, std::set<std::string> names) {
  KindWatch& watch = watch_for(kinds::kCrd.group_kind(), id.step);
  changed_.wait([&] { return watch.has_tried; });
  watch.modules.insert(id.module);
  crds_[id.module] = std::move(names);
}

void DriftWatcher::forget(const std::string& module) {
  crds_.erase(module);
  for (auto& [key, watch] : watches_) watch->modules.erase(module);
  close_unused_watches();
}

// Ending a task lets others run, so the watches leave the map first.
void DriftWatcher::close_unused_watches() {
  std::vector<std::unique_ptr<KindWatch>> unused;
  for (auto& [key, watch] : watches_) {
    if (watch->step == Step::Heal && watch->modules.empty()) unused.push_back(std::move(watch));
  }
  std::erase_if(watches_, [](const auto& entry) { return !entry.second; });
}

Result<Resource> DriftWatcher::resource_of(const GroupKind& kind) {
  changed_.wait([this] { return !is_discovering_; });
  if (served_.find(kind) == nullptr) {
    is_discovering_ = true;
    const ScopeExit done{[this] {
      is_discovering_ = false;
      changed_.notify_all();
    }};
    auto served = cluster::discover(context_.api);
    if (!served) return served.error();
    served_ = std::move(*served);
  }
  if (const Resource* resource = served_.find(kind)) return *resource;
  return Diagnostic{.code = "not-watched", .message = format("{} is not served", to_string(kind))};
}

void DriftWatcher::keep_watching(KindWatch& watch) {
  const auto watch_once = [&]() -> Result<> {
    const auto resource = resource_of(watch.kind);
    if (!resource) return resource.error();
    cluster::Query query{.resource = *resource, .detail = cluster::Detail::Metadata};
    if (watch.step == Step::Heal) query.labels = context_.label();
    auto ended = list_and_watch(watch, query);
    if (failed_with(ended, cluster::Fault::Forbidden) && resource->namespaced) {
      query.ns = context_.options.ns;
      ended = list_and_watch(watch, query);
    }
    if (failed_with(ended, cluster::Fault::NotFound)) served_ = {};
    if (ended || ended.error().fault == cluster::Fault::Expired) return {};
    return explain(ended.error(), "watch " + to_string(watch.kind));
  };
  const Backoff fresh{context_.loop(), 100ms, 30s};
  std::string last_error;
  for (std::optional<Backoff> backoff{fresh};; backoff->pause()) {
    const auto ended = watch_once();
    const auto live_since = std::exchange(watch.live_since, std::nullopt);
    if (live_since && context_.loop().now() > *live_since + 5s) backoff.emplace(fresh);
    watch.has_tried = true;
    changed_.notify_all();
    if (ended || std::exchange(last_error, ended.error().message) == ended.error().message) continue;
    context_.journal.report({.severity = Severity::Warning,
                             .code = "not-watched",
                             .message = "healing is on hold for a kind: " + last_error,
                             .notes = ended.error().notes});
  }
}

cluster::Reply<> DriftWatcher::list_and_watch(KindWatch& watch, const cluster::Query& query) {
  watch.seen.clear();
  const auto on_page = [&](const cluster::Page& page) {
    for (const Json& object : page.items)
      watch.seen[std::string{uid_of(object)}] = fingerprint_of(watch, object);
    if (!page.next.empty()) return true;
    watch.live_since = context_.loop().now();
    watch.has_tried = true;
    changed_.notify_all();
    for (const std::string& module : watch.modules) on_drift_({watch.step, module});
    return true;
  };
  return cluster::list_and_watch(context_.api, query, on_page,
                                 [&](cluster::Change change, const Json& object) {
                                   on_event(watch, object, change == cluster::Change::Deleted);
                                   return true;
                                 });
}

// Whoever changes a field takes it out of its applier's entry, so those entries show every edit that matters.
DriftWatcher::Fingerprint DriftWatcher::fingerprint_of(const KindWatch& watch, const Json& object) const {
  Fingerprint fingerprint;
  std::string fields = is_terminating(object) ? "terminating" : "";
  if (watch.step == Step::Crds) fields += to_json(at(object, "metadata.generation"));
  for (const Json& entry : managed_entries(object)) {
    const auto app = ownership::app_with_manager(text_at(entry, "manager"));
    const bool is_a_modules = app && app->ns == context_.options.ns;
    if (is_a_modules) fingerprint.modules.push_back(app->name);
    if (watch.step == Step::Crds ? text_at(entry, "manager") == ownership::kUnnamedManager : is_a_modules) {
      fields += to_canonical_json(at(entry, "fieldsV1"));
    }
  }
  fingerprint.digest = short_digest(fields);
  return fingerprint;
}

void DriftWatcher::on_event(KindWatch& watch, const Json& object, bool is_gone) {
  const std::string uid{uid_of(object)};
  const Fingerprint now = fingerprint_of(watch, object);
  const auto before = watch.seen.extract(uid);
  if (!is_gone) watch.seen[uid] = now;
  if (!before || (!is_gone && before.mapped().digest == now.digest)) return;
  for (const std::string& module : watch.modules) {
    const bool is_its = watch.step == Step::Crds
                            ? crds_.at(module).contains(string_at(object, "metadata.name"))
                            : includes(before.mapped().modules, module);
    if (is_its) on_drift_({watch.step, module});
  }
}

}  // namespace keelson::modules
