#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/crd_guard.hpp"
#include "engine/ownership.hpp"
#include "engine/survey.hpp"
#include "graph/install.hpp"
#include "health/health.hpp"
#include "keelson/events.hpp"

namespace keelson::engine {

struct InstallPolicy {
  std::string manager{kUnnamedManager};
  std::string label;  // The key of the label that a named app puts on its objects.
  std::string home;   // A named app's namespace, which is made if it is missing.
  bool force_conflicts = true;
  bool wait = true;
  bool fail_fast = true;
  bool prune = false;
  bool never_downgrade_crds = false;
  bool skip_missing = false;
  std::vector<health::WaitFor> wait_for;
  std::vector<IgnoredField> ignored_fields;
  std::vector<ObjectPattern> replace;
  std::vector<std::string> expected_groups;
  std::vector<std::string> accept_data_loss;
  std::vector<std::string> suspend_webhooks;
};

// What applying an object left behind: enough to tell, from its metadata alone, that it needs no applying.
struct Receipt {
  std::string hash;         // Of the manifest. Empty while a write may or may not have happened.
  std::string fingerprint;  // Of our fields, as the server returned them.
  std::string uid;
  bool completed = false;  // A Job or Pod that ran to its end.
  bool operator==(const Receipt&) const = default;
};

using Receipts = std::map<ObjectKey, Receipt>;

enum class Course {
  Write,
  Migrate,   // A CRD whose instances must first move to its new storage version.
  KeepLive,  // A CRD that another app has in a newer form.
  Unchanged,
  AlreadyRan,  // A Job that succeeded and was collected.
};

// What is to be done with one object.
struct Intent {
  Course course = Course::Write;
  std::string hash;
  std::vector<CededField> ceded;
  Sighting live;                      // Kept current as the run goes on.
  Receipt receipt;                    // Likewise.
  std::optional<Action> action;       // What applying it came to.
  std::optional<Instant> changed_at;  // When this run last saw it change, or turn ready.
  bool was_overdue = false;  // Its rollout had missed its deadline before this run, which may be the cure.

  bool writes() const { return course != Course::Unchanged && course != Course::AlreadyRan; }
};

// Everything that is decided before the first write.
struct Installation {
  InstallPolicy policy;
  Objects objects;
  std::vector<Intent> intents;  // One for each object.
  graph::InstallGraph order;
  Catalog served;                  // Before the run.
  Catalog catalog;                 // After it.
  Objects webhook_configurations;  // On the cluster before the run.
  std::set<ObjectKey> retired;     // The app's objects that have left the bundle.
  Objects skipped;                 // Left out, as their kinds are missing.
};

}  // namespace keelson::engine
