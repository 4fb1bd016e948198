#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/component_needs.hpp"
#include "health/health.hpp"
#include "keelson/options.hpp"
#include "manifest/hooks.hpp"
#include "manifest/source_info.hpp"
#include "ownership/fields.hpp"
#include "ownership/other_tools.hpp"
#include "safety/gate.hpp"

namespace keelson::engine {

// What an app's record says of one of the run's sources.
struct SourceHistory {
  std::string component;                        // Its name, if it has one.
  SourceState state = SourceState::Installing;  // Also if the record does not know the source.
  std::string content;
};

struct HookPolicy {
  bool enabled = true;
  // None without a record: the cluster then tells an install from an upgrade.
  std::optional<Operation> operation;
  std::optional<Phase> only;                           // Run this phase's hooks, and nothing else.
  std::string latest_content;                          // Of the latest revision.
  std::string deployed_content;                        // The same, if that was deployed.
  std::function<std::set<ObjectKey>()> deployed_keys;  // Of the newest revision that was.
  std::map<SourceId, SourceHistory> sources;
};

struct ApplyPolicy {
  std::string manager{ownership::kUnnamedManager};
  std::string label;          // The key of the label that a named app puts on its objects.
  std::string app_namespace;  // A named app's namespace, which is made if it is missing.
  bool force_conflicts = true;
  bool wait = true;
  bool fail_fast = true;
  bool prune = false;
  bool never_downgrade_crds = false;
  bool skip_missing = false;
  std::vector<health::WaitFor> wait_for;
  std::vector<ownership::IgnoredField> ignored_fields;
  safety::Permissions permissions;
  std::vector<std::string> expected_groups;
  std::vector<std::string> accept_data_loss;
  std::vector<std::string> suspend_webhooks;
  HookPolicy hooks;
  graph::ComponentNeeds needs;
  FieldValidation validate = FieldValidation::Strict;
  std::map<SourceId, ownership::HelmRelease> releases;  // Of the sources that are charts.
  bool tries_changes = false;                           // A preview does that itself.
  bool strict = false;
};

}  // namespace keelson::engine
