#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "operator/apps/apps.hpp"
#include "operator/apps/takeover.hpp"
#include "operator/config/config_watcher.hpp"
#include "operator/steps/drift_watcher.hpp"
#include "operator/steps/module_hooks.hpp"

namespace keelson::modules {

// Carries out work items. Any of them may be cancelled at any wait, and begun again.
class Worker {
 public:
  // `on_due` is told of an item that should be tried at once, if it is due. It must not wait.
  Worker(Context context, ConfigWatcher& config_watcher, ReconcileState& state, DriftWatcher& drift_watcher,
         std::function<void(const WorkId&)> on_due)
      : context_(context),
        config_watcher_(config_watcher),
        state_(state),
        drift_watcher_(drift_watcher),
        hooks_(context, config_watcher, state, std::move(on_due)) {}

  // `layout` is the one from which the item was derived. Meanwhile `activity` says what it is doing.
  Done run(const WorkId& id, const Layout* layout, std::string& activity);

  Dispatcher& dispatcher() { return hooks_.dispatcher(); }
  const Dispatcher& dispatcher() const { return hooks_.dispatcher(); }
  const HookMetrics& hook_metrics() const { return hooks_.metrics(); }

 private:
  // What is remembered of a module while it is enabled.
  struct ModuleState {
    std::string crd_stamp;
    std::map<std::string, Definition> crds;
    std::optional<int> revision;  // The one that we deployed.
    std::set<GroupKind> kinds;
    bool has_no_helm_release = false;
  };

  Done before_all(const Module& global, std::string& activity);
  Done select(const Layout& layout);
  void take_selection(Selection selection);
  Done ensure_crds(const Module& module, Apps& apps);
  Result<> check_crds_agree(const Module& module, const ModuleCrds& crds);
  Done install(const Module& module, Apps& apps, std::string& activity);
  Done start_up(const Module& module, std::string& activity);
  Result<> manage(const Module& module, bool needs_app);
  Result<std::optional<HelmRelease>, Diagnostics> take_over(const Module& module, Apps& apps);
  Done deploy(const Module& module, Apps& apps);
  Done apply_module(const Module& module, Apps& apps, Bundle bundle,
                    const std::optional<HelmRelease>& release);
  Done heal(const std::string& name, Apps& apps);
  Done remove(const std::string& name, const Module* module, Apps& apps, std::string& activity);
  Done after_all(const Module& global, std::string& activity);
  Applied apply_and_watch(const std::string& name, const std::function<Applied()>& apply);

  void announce(std::string_view reason, const std::string& module, std::string_view what);

  Context context_;
  ConfigWatcher& config_watcher_;
  ReconcileState& state_;
  DriftWatcher& drift_watcher_;
  std::map<std::string, ModuleState> modules_;  // An entry may go at any wait.
  int unsettled_rounds_ = 0;
  ModuleHooks hooks_;
};

}  // namespace keelson::modules
