#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "base/tasks.hpp"
#include "operator/bindings/shared_watches.hpp"
#include "operator/bindings/snapshot.hpp"
#include "operator/context.hpp"
#include "operator/hooks/kind_finder.hpp"

namespace keelson::modules {

// Keeps the snapshot of one `kubernetes` binding current.
class Monitor {
 public:
  // It begins to list at once. `hook` and `module` are for errors.
  Monitor(Context context, SharedWatches& watches, KindFinder& kinds, KubernetesBinding binding,
          Resource resource, Location hook, std::string module);

  // Until the first listing is whole. After that, trouble is only logged.
  Result<> wait_until_listed();

  // The snapshot stays as it was listed until this is called.
  void follow_changes() { following_.set(); }

  // It must not wait.
  std::function<void(ObjectEvent)> on_event;

  const Snapshot& snapshot() const { return snapshot_; }

 private:
  using Lister = std::function<Result<>(Subscription&)>;
  using OnSighting = std::function<void(const Sighting&)>;

  void spawn_follower(TaskGroup& tasks, cluster::Query query, Lister list, OnSighting on_change);
  void follow_namespaces();
  void enter_namespace(const std::string& ns);
  void leave_namespace(const std::string& ns);
  Result<> list_scope(Subscription& subscription, const ObjectName& scope);
  void look_for_kind();
  Result<> take(const Sighting& sighting);
  void tell(ObjectEvents events);
  void report(Diagnostic trouble);

  Context context_;
  SharedWatches& watches_;
  KindFinder& kinds_;
  KubernetesBinding binding_;
  Resource resource_;
  Instant next_look_for_kind_ = Instant::min();
  Location hook_;
  std::string module_;
  Snapshot snapshot_;
  std::size_t unlisted_ = 0;  // Followers that have not been through their first listing.
  std::optional<Diagnostic> trouble_;
  Signal listing_changed_;
  Latch following_;
  std::map<std::string, std::unique_ptr<TaskGroup>> followers_;  // By namespace, or "" for all.
  TaskGroup namespace_follower_;
};

}  // namespace keelson::modules
