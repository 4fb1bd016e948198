#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "operator/apps/apps.hpp"
#include "operator/config/config_watcher.hpp"
#include "operator/hooks/runner.hpp"
#include "operator/steps/drift_watcher.hpp"

namespace keelson::modules {

// Carries out work items. Any of them may be cancelled at any wait, and begun again.
class Worker {
 public:
  Worker(Context context, ConfigWatcher& config_watcher, ReconcileState& state, DriftWatcher& drift_watcher)
      : context_(context), config_watcher_(config_watcher), state_(state), drift_watcher_(drift_watcher) {}

  // `layout` is the one from which the item was derived. Meanwhile `activity` says what it is doing.
  Done run(const WorkId& id, const Layout* layout, std::string& activity);

 private:
  // What is remembered of a module while it is enabled, and of the global section.
  struct ModuleState {
    std::string hooks_stamp;
    std::vector<Hook> hooks;
    std::set<std::string> started;  // Hooks whose onStartup has run.
    Patch patch;
    std::string crd_stamp;
    std::map<std::string, Definition> crds;
    std::optional<int> revision;  // The one that we deployed.
    std::set<GroupKind> kinds;
  };

  Done select(const Layout& layout);
  void take_selection(Selection selection);
  Done ensure_crds(const Module& module, Apps& apps);
  Result<> check_crds_agree(const Module& module, const ModuleCrds& crds);
  Done install(const Module& module, Apps& apps, std::string& activity);
  Done deploy(const Module& module, Apps& apps);
  Done heal(const std::string& name, Apps& apps);
  Done remove(const std::string& name, const Module* module, Apps& apps, std::string& activity);
  Done after_all(const Module& global, std::string& activity);
  Applied apply_and_watch(const std::string& name, const std::function<Applied()>& apply);

  Done run_hooks(const Module& module, const std::vector<std::string>& bindings, std::string& activity);
  Result<> take_output(const Module& module, const Hook& hook, const HookOutput& output);
  Result<> save_config(const Module& module, const Patch& patch);
  Patch& patch_of(const Module& module);
  Json own_values(const Module& module);
  HookInput input_for(const Module& module, const std::vector<std::string>& enabled);
  std::vector<std::string> enabled_modules() const;
  void announce(std::string_view reason, const std::string& module, std::string_view what);

  Context context_;
  ConfigWatcher& config_watcher_;
  ReconcileState& state_;
  DriftWatcher& drift_watcher_;
  std::map<std::string, ModuleState> modules_;  // An entry may go at any wait.
  int unsettled_rounds_ = 0;
};

}  // namespace keelson::modules
