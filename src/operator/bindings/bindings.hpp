#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "operator/bindings/dispatcher.hpp"
#include "operator/bindings/shared_watches.hpp"
#include "operator/hooks/kind_finder.hpp"

namespace keelson::modules {

// The `schedule` and `kubernetes` bindings that are in force. They outlive the step that starts them, and any
// call here may be cancelled and made again.
class Bindings {
 public:
  Bindings(Context context, KindFinder& kinds, Dispatcher& dispatcher);
  ~Bindings();

  // Lists and watches, synchronizes, then starts the schedules. A hook that is bound already, with the same
  // configuration, just carries on; the module's other hooks are stopped.
  Done start(const Module& module, const std::vector<Hook>& hooks);

  // Only so far that there are snapshots, which are kept current.
  Result<> list(const Module& module, const std::vector<Hook>& hooks);

  void stop(const std::string& module);

  // Good until the next wait.
  Snapshots snapshots_of(const std::string& module, const Hook& hook) const;

 private:
  struct BoundHook;

  void stop_all_but(const std::string& module, const std::vector<Hook>& hooks);
  Result<std::unique_ptr<BoundHook>> bind(const Module& module, const Hook& hook);
  void synchronize(const HookId& id, BoundHook& bound);
  void keep_schedule(const HookId& id, const ScheduleBinding& binding, std::size_t index);

  Context context_;
  KindFinder& kinds_;
  Dispatcher& dispatcher_;
  SharedWatches watches_;
  std::map<HookId, std::unique_ptr<BoundHook>> bound_;
};

}  // namespace keelson::modules
