#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/options.hpp"

// Looking at named apps, and letting go of them.
namespace keelson {

// The first three are how a revision's run ended; one that is under way, or was killed, is pending.
enum class AppState { Pending, Deployed, Failed, Deleting, Damaged, Newer };

// One source of a revision. The chart's fields are empty for any other sort.
struct AppSource {
  std::string name;  // Empty unless it is a component.
  std::string chart, version, app_version;
  int revision = 0;  // Counts the changes to this source alone.

  bool operator==(const AppSource&) const = default;
};

struct AppRevision {
  int number = 0;
  AppState state = AppState::Pending;
  std::string time;         // RFC 3339.
  std::string description;  // "install", "upgrade" or "rollback to 3".
  std::size_t objects = 0;
  std::vector<AppSource> sources;
  std::vector<std::string> changed;  // The components that it added, changed or removed.
  bool operator==(const AppRevision&) const = default;
};

// What an app's record says.
struct AppSummary {
  std::string ns, name;
  AppState state = AppState::Pending;
  std::vector<AppRevision> revisions;  // Oldest first.
  std::optional<Diagnostic> problem;   // Why a damaged or newer record cannot be read.
  std::string environment;
  bool operator==(const AppSummary&) const = default;
};

enum class ObjectHealth {
  Ready,
  Unverified,  // It reports nothing to judge by, so it counts as ready.
  Progressing,
  Failed,
  Missing,
  Unknown,  // It could not be read.
};

// How an object departs from the app's latest revision.
enum class Drift {
  None,
  Edited,     // Someone has changed or removed one of the app's fields, or added one with kubectl.
  Recreated,  // Another object has taken its name.
  Deleted,
  Unapplied,  // No run has got as far as applying it.
};

struct ObjectStatus {
  ObjectKey object;
  ObjectHealth health = ObjectHealth::Ready;
  std::string reason;
  Drift drift = Drift::None;
  std::vector<std::string> drifted_fields;  // "spec.replicas (by kubectl-edit)"; never a value.
  std::optional<Diagnostic> diagnosis;      // Set unless it is healthy.
  std::string component;                    // Empty if its source has no name.

  bool healthy() const { return health == ObjectHealth::Ready || health == ObjectHealth::Unverified; }
  bool operator==(const ObjectStatus&) const = default;
};

struct AppStatus {
  AppSummary app;
  std::vector<ObjectStatus> objects;  // Those of the latest revision, by key. Hooks are left out.
  std::vector<ObjectKey> retired;     // They have left the bundle, but were kept or are yet to be pruned.

  // Drift alone does not make an app unhealthy.
  bool healthy() const;
  bool drifted() const;
  bool operator==(const AppStatus&) const = default;
};

// "deployed", "progressing", "edited", ...
std::string_view to_string(AppState state);
std::string_view to_string(ObjectHealth health);
std::string_view to_string(Drift drift);

struct ListOptions {
  std::string ns;  // Empty for the context's.
  bool all_namespaces = false;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // Zero for none.
};

struct InspectOptions {
  AppName app;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // Zero for none.
  std::vector<std::string> only;                                 // For a status: these components.
};

struct ForgetOptions {
  AppName app;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // Zero for none.
  bool rebuild_record = false;
  bool to_helm = false;  // Leave a Helm release for each of its charts.
};

}  // namespace keelson
