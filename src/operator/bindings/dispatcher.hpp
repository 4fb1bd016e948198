#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "operator/bindings/contexts.hpp"
#include "operator/context.hpp"
#include "operator/status/totals.hpp"

namespace keelson::modules {

struct QueueStatus {
  std::string name;
  std::size_t length = 0;  // In binding contexts, with those of the run that is under way.
  HookId hook;             // Of its first run, as are the rest.
  bool is_running = false;
  int failures = 0;
  Diagnostics errors;
};

// Runs hooks for their triggers: each queue one run at a time, and the queues side by side.
class Dispatcher {
 public:
  using RunHook = std::function<Done(const std::string& module, const Hook& hook, std::string contexts,
                                     bool synchronizes)>;

  // `on_synchronized` is told the module after each of its synchronizations. It must not wait.
  Dispatcher(Context context, RunHook run_hook, std::function<void(const std::string&)> on_synchronized);

  // Only a hook that is enlisted gets runs. Its snapshots must last until dismiss() is called.
  void enlist(const HookId& id, Hook hook, Snapshots snapshots);

  // Drops what the hook has queued, and returns when its runs have been cut short.
  void dismiss(const HookId& id);

  // It does not wait.
  void trigger(const HookId& id, const std::string& queue, Trigger trigger);

  // Fails rather than waits if a run that has failed is in the way.
  Done await_synchronization(const std::string& module);

  // Meanwhile the module's hooks do not run in the main queue, unless `work` awaits them. Others pass them.
  Done excluding_main_queue(const std::string& module, const std::function<Done()>& work);

  // The same for global hooks, which would otherwise keep a round of installs from ever ending.
  void hold_global_hooks(bool holds);

  // For a run that comes from no queue, but counts towards the hook's limit.
  void await_token(const HookId& id, const RateLimit& limit);

  // Ends the pauses after failures.
  void retry_now();

  std::vector<QueueStatus> status() const;
  const std::map<HookId, RunTotals>& totals() const { return totals_; }

 private:
  struct Enlisted {
    Hook hook;
    Snapshots snapshots;
    Instant last_event;
  };

  struct Lane {
    Queue waiting;
    std::optional<HookRun> running;
  };

  void serve(const std::string& name, Lane& lane);
  Queue::const_iterator first_in_line(const std::string& name, const Lane& lane) const;
  Instant due_time(const HookRun& run);
  void run(const std::string& name, Lane& lane);
  void take_failure(const std::string& name, Lane& lane, Diagnostics errors);

  Context context_;
  RunHook run_hook_;
  std::function<void(const std::string&)> on_synchronized_;
  std::map<HookId, std::shared_ptr<Enlisted>> enlisted_;
  std::map<HookId, TokenBucket> buckets_;
  std::map<HookId, RunTotals> totals_;
  std::multiset<std::string> excluded_, awaited_;  // Modules.
  bool holds_global_hooks_ = false;
  std::map<std::string, Lane> lanes_;  // By the queue's name.
  Signal changed_;
  TaskGroup tasks_;
};

}  // namespace keelson::modules
