#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "operator/bindings/bindings.hpp"
#include "operator/config/config_watcher.hpp"
#include "operator/hooks/runner.hpp"

namespace keelson::modules {

// The hooks of each module and of the global section: running them, for a step or for a binding, and keeping
// what they leave.
class ModuleHooks {
 public:
  // `on_due` is told of a step that a hook has made due, or has stopped holding up. It must not wait.
  ModuleHooks(Context context, ConfigWatcher& config_watcher, ReconcileState& state,
              std::function<void(const WorkId&)> on_due);

  // Those with a lifecycle binding. Each runs for onStartup only once.
  Done run_all(const Module& module, const std::string& binding, std::string& activity);

  // Whether any has a `schedule` or `kubernetes` binding. Call these two after run_all().
  bool has_bindings(const Module& module);
  Done start_bindings(const Module& module, std::string& activity);

  // For their snapshots, since this process may never have started the module. Trouble is only logged.
  void list_for_delete_hooks(const Module& module, std::string& activity);
  void stop_bindings(const std::string& module) { bindings_.stop(module); }

  // A module that is enabled again starts afresh.
  void forget_disabled();

  Json own_values(const Module& module);
  std::pair<Json, Flags> effect_of_patches(const Module& module);
  HookInput input_for(const Module& module);
  HookInput input_for(const Module& module, const std::vector<std::string>& enabled);

  Dispatcher& dispatcher() { return dispatcher_; }
  const Dispatcher& dispatcher() const { return dispatcher_; }
  const HookMetrics& metrics() const { return metrics_; }

 private:
  struct Known {
    std::string stamp;  // The module's, when its hooks were asked for their bindings.
    std::vector<Hook> hooks;
    std::set<std::string> started;  // Those whose onStartup has run.
    bool has_begun = false;
    Patch patch;
  };

  Result<> discover(const Module& module, std::string& activity);
  Done run_for_bindings(const std::string& name, const Hook& hook, std::string contexts, bool synchronizes);
  Done run(const Module& module, const Hook& hook, std::string contexts,
           const std::function<void()>& on_new_values);
  Result<> take_patches(const Module& module, const Hook& hook, const HookOutput& output);
  Result<> save_config(const Module& module, const Patch& patch);
  Patch& patch_of(const Module& module);

  Context context_;
  ConfigWatcher& config_watcher_;
  ReconcileState& state_;
  std::function<void(const WorkId&)> on_due_;
  std::map<std::string, Known> modules_;  // An entry may be reset at any wait.
  HookMetrics metrics_;
  KindFinder kinds_;
  Dispatcher dispatcher_;
  Bindings bindings_;
};

}  // namespace keelson::modules
