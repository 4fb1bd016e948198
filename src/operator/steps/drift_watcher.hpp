#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "operator/context.hpp"
#include "operator/steps/work.hpp"

namespace keelson::modules {

// Tells when the cluster may have drifted from what was applied; the engine then finds out how. It has one
// metadata-only watch for each kind in use, and remembers a digest of each object.
class DriftWatcher {
 public:
  DriftWatcher(Context context, std::function<void(const WorkId&)> on_drift);
  ~DriftWatcher();

  // `id` has applied objects of these kinds, beginning at `since`. If the watch of a kind is younger than
  // that, a change may have been missed, which counts as drift. It returns once they are watched.
  void watch_kinds(const WorkId& id, const std::set<GroupKind>& kinds, Instant since);

  // Call it before the CRDs are applied. It returns once they are watched.
  void watch_crds(const WorkId& id, std::set<std::string> names);

  void forget(const std::string& module);

 private:
  struct Fingerprint;
  struct KindWatch;

  KindWatch& watch_for(const GroupKind& kind, Step step);
  void keep_watching(KindWatch& watch);
  Result<Resource> resource_of(const GroupKind& kind);
  cluster::Reply<> list_and_watch(KindWatch& watch, const cluster::Query& query);
  Fingerprint fingerprint_of(const KindWatch& watch, const Json& object) const;
  void on_event(KindWatch& watch, const Json& object, bool is_gone);
  void close_unused_watches();

  Context context_;
  std::function<void(const WorkId&)> on_drift_;
  Catalog served_;
  bool is_discovering_ = false;
  Signal changed_;
  std::map<std::string, std::set<std::string>> crds_;  // By module.
  std::map<std::pair<GroupKind, Step>, std::unique_ptr<KindWatch>> watches_;
};

}  // namespace keelson::modules
