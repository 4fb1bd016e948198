#pragma once

#include <map>
#include <string>

#include "base/tasks.hpp"
#include "operator/status/status.hpp"
#include "operator/steps/worker.hpp"

namespace keelson::modules {

// The loop of the leader. On each change it derives the work, stops the items that are no longer in it, and
// starts those that may start.
class Reconciler {
 public:
  Reconciler(Context context, ConfigWatcher& config_watcher, ManagedModules managed);
  ~Reconciler();

  // Until the calling task is cancelled.
  void run();

  LeaderStatus leader_status() const;
  const HookMetrics& hook_metrics() const { return worker_.hook_metrics(); }

 private:
  struct Running {
    Running(Loop& loop, WorkItem started) : item(std::move(started)), stale(loop) {}

    WorkItem item;
    std::string activity;
    Latch stale;
  };

  std::optional<Instant> reconcile();
  bool has_room_for(const WorkId& id) const;
  void start(const WorkItem& item);
  void record_result(const WorkItem& item, const Done& done, Duration took);
  void on_converged();

  Context context_;
  ConfigWatcher& config_watcher_;
  ReconcileState state_;
  std::map<WorkId, Running> running_;
  std::map<WorkId, Instant> not_before_;
  std::map<WorkId, RunTotals> totals_;
  bool has_crds_ = false, has_converged_ = false, is_idle_ = false;
  Signal changed_;
  DriftWatcher drift_watcher_;
  Worker worker_;
  TaskGroup tasks_;
};

}  // namespace keelson::modules
