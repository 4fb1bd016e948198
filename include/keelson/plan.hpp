#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "keelson/events.hpp"
#include "keelson/options.hpp"

// What an apply would do. Read these by name: later releases add fields.
namespace keelson {

// What would befall one object.
struct Change {
  ObjectKey object;
  std::string version;  // Of its API.
  Location where;       // Empty for an object that is not in the bundle.
  Action action = Action::Unchanged;
  bool migrates = false;  // It is a CRD, and its instances would move to a new storage version.
  bool refused = false;   // The action would fail, as the outcome explains.
  bool local = false;     // No server has judged it.
  std::string detail;     // Why it would be kept, skipped or replaced, or why no server has judged it.
  std::string loses;      // What would be lost for good, if anything: "its volume's contents".
  std::string component;  // Empty if its source has no name.
};

// A milestone that an object reaches once others have been reached.
struct PlanStep {
  struct Wait {
    std::size_t step = 0;  // An index into Plan::steps.
    std::string rule;
    std::string because;
  };

  std::optional<std::size_t> change;  // An index into Plan::changes. Only a barrier has none.
  std::string milestone;  // "applied", "ready", "discoverable", "answering", "migrated", "gone" or "barrier"
  std::string label;      // What a barrier stands for.
  std::vector<Wait> waits;
};

struct Plan {
  Outcome outcome;       // It has succeeded if nothing was found that would fail the apply.
  bool offline = false;  // It is for a fresh cluster, rather than a real one.
  std::vector<Change> changes;
  std::vector<PlanStep> steps;
  std::vector<std::size_t> longest_chain;  // Steps, each waiting for the one before.
  Diagnostics diagnostics;                 // Warnings and notes.
};

// A field that would change. Its values are JSON, masked as below, and empty where it is absent.
struct FieldChange {
  std::string path;  // "spec.template.spec.containers[name=web].image"
  std::string before, after;
};

// An object that would change, as YAML with Secret values masked. A side on which it does not exist is empty.
struct Difference {
  Change change;
  std::string file_name;  // As kubectl names it: "apps.v1.Deployment.shop.web".
  std::string before, after;
  std::vector<FieldChange> fields;
};

// The version of a source's chart. A side on which the app does not have the source is empty.
struct ChartChange {
  std::string component, chart;
  std::string before, after;
};

struct Diff {
  Outcome outcome;
  std::vector<Difference> differences;
  std::vector<Change> kept;     // What has left the bundle, and would stay all the same.
  AppName app;                  // With the namespace and the environment that the run would use.
  std::optional<int> revision;  // The app's latest.
  std::string rollback;         // "rollback to 3", if it is one.
  std::size_t unchanged = 0;    // Objects.
  std::vector<ChartChange> charts;
};

}  // namespace keelson
