#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "operator/config/values.hpp"

// There is no queue of tasks. What is left to do is a function of the situation, worked out afresh on each
// change, so work that nothing asks for any more cannot linger.
namespace keelson::modules {

enum class Step {
  BeforeAll,  // The global onStartup and beforeAll hooks.
  Select,     // Flags and `enabled` scripts.
  Crds,
  Remove,
  Install,  // A module's hooks, with its app between them.
  Heal,     // Its app again, as it is recorded.
  AfterAll,
};

std::string_view to_string(Step step);

struct WorkId {
  Step step = Step::BeforeAll;
  std::string module;  // Empty for a global step.
  auto operator<=>(const WorkId&) const = default;
};

struct WorkItem {
  WorkId id;
  std::string input;      // A work item that is under way with another input is stale.
  int drift = 0;          // When this grows the item is due again, but what is under way may finish.
  std::string waits_for;  // Empty if it may start.
};

// The latest try at a work item. One that is under way, or was cut short, has neither succeeded nor failed.
struct Attempt {
  std::string input;
  int drift = 0;
  bool succeeded = false;
  Diagnostics errors;  // They stay while the same input is tried again.
  int failures = 0;
};

// A module that the operator has begun to install, and so may remove.
struct ManagedModule {
  bool has_app = false;
  bool enabled_by_config_map = false;
  bool under_maintenance = false;  // For when there is no usable ConfigMap to say so.
  bool operator==(const ManagedModule&) const = default;
};

using ManagedModules = std::map<std::string, ManagedModule>;

struct Selection {
  std::vector<std::string> enabled;            // In order.
  std::map<std::string, std::string> reasons;  // Why each of the others is not.
};

// The last good state of the folder and of the ConfigMap, each null until there is one.
struct Desired {
  std::shared_ptr<const Layout> layout;
  std::shared_ptr<const Config> config;
  std::optional<Diagnostic> layout_problem, config_problem;  // Of what is there now.
  bool has_config_map = false;
};

struct ReconcileState {
  std::optional<Selection> selection;
  ManagedModules managed;
  Patch global_patch;
  int round = 0;  // Grows when a hook that comes after beforeAll changes the global values.
  std::map<WorkId, Attempt> attempts;

  // How often what the item had done was outdated: by the cluster or, for an install, by a hook's values.
  std::map<WorkId, int> drift;

  bool is_enabled(const std::string& module) const;
  bool has_app(const std::string& module) const {
    return managed.contains(module) && managed.at(module).has_app;
  }

  // Null unless this very item has been tried and has failed.
  const Attempt* failure_of(const WorkItem& item) const;
};

// All that is left to do, in the order in which it will be done. Empty once everything has converged.
std::vector<WorkItem> derive_work(const Desired& desired, const ReconcileState& state);

}  // namespace keelson::modules
