#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "keelson/events.hpp"

// Set these by name: later releases add fields.
namespace keelson {

// How the caller follows an operation, and stops it.
struct Control {
  Observer observer;
  std::stop_token stop;  // May be triggered from any thread.
  Tracer tracer;
  // If set, a timeout counts from then, so that several operations can share one.
  std::optional<std::chrono::steady_clock::time_point> started;
};

// An app, or just a default namespace if it has no name.
struct AppName {
  std::string ns;  // Empty for the context's.
  std::string name;
  std::string environment;  // If set, an app whose record holds another environment is refused.
};

// What charts are rendered for.
struct LoadOptions {
  AppName app;               // The default name and namespace of a release.
  std::string kube_version;  // Without a cluster: "1.31". Else the newest release that keelson knows.
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // For Client::load. Zero for none.
};

// What may be removed although it could hold data.
struct Overrides {
  bool delete_crds = false;        // With every instance, whoever made it.
  bool delete_namespaces = false;  // With all that they hold.
  bool delete_claims = false;      // Those that have left the bundle.
};

// Who judges the objects of a run that writes nothing. Either way the cluster is read.
enum class DryRun { None, Client, Server };

// What becomes of a field that an object's kind does not have: it is refused, or it is left out.
enum class FieldValidation { Strict, Warn, Ignore };

struct ApplyOptions {
  AppName app;  // Without a name, no record is kept and nothing is pruned.
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // Zero for none.
  bool wait = true;                                              // Otherwise only for what others need.
  bool fail_fast = true;                                         // End early on a lasting crash loop.
  bool force_conflicts = true;
  bool prune = true;
  bool no_hooks = false;  // Skip the hooks of Helm and Argo CD.
  bool rollback_on_failure = false;
  bool rebuild_record = false;  // Find the app's objects by their label, rather than trust its record.
  bool never_downgrade_crds = false;
  bool skip_missing = false;  // Leave out the instances of kinds that nothing supplies.
  DryRun dry_run = DryRun::None;
  Overrides overrides;
  std::vector<std::string> wait_for;          // "KIND[/NAME]:condition=Ready"
  std::vector<std::string> ignore_fields;     // "KIND[/NAME]:spec.replicas"
  std::vector<std::string> replace;           // "KIND[/NAME]": may be recreated for an immutable change.
  std::vector<std::string> expect_crds;       // Groups that something will define during the run.
  std::vector<std::string> accept_data_loss;  // Names of CRDs.
  std::vector<std::string> suspend_webhooks;  // Names of webhook configurations.
  std::vector<std::string> only;  // For a rollback: these components. For an apply, see Inputs::only.
  FieldValidation validate = FieldValidation::Strict;
  bool test = false;             // The charts' tests must pass too.
  std::optional<int> max_prune;  // A run that would prune more objects is refused before it writes.
  bool strict = false;           // Remove the fields that people have added with kubectl.
};

struct TestOptions {
  AppName app;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  std::vector<std::string> only;  // These components.
};

struct MigrateOptions {
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  std::vector<std::string> accept_data_loss;  // Names of CRDs.
};

struct DeleteOptions {
  AppName app;
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
  bool dry_run = false;
  bool no_hooks = false;
  bool rebuild_record = false;
  Overrides overrides;
  std::vector<std::string> remove_finalizers;
  std::vector<std::string> only;  // Remove these components, and leave the rest of the app.
};

}  // namespace keelson
