#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/plan/apply_state.hpp"
#include "manifest/source_info.hpp"

// What is remembered of an app, and how a run changes it. All pure; docs/storage.md has the stored form.
namespace keelson::app {

inline constexpr std::size_t kRevisionsKept = 10;

// Compressed bytes, split over Secrets that are named after their digest.
struct Blob {
  std::string digest;
  std::size_t parts = 0;
  bool operator==(const Blob&) const = default;
};

// The options that bear on what an app's objects should look like, as they were given.
struct Settings {
  std::vector<std::string> ignore_fields, wait_for, expect_crds;
  bool operator==(const Settings&) const = default;
};

enum class RevisionState { Pending, Deployed, Failed };

std::string_view to_string(RevisionState state);

// The description of a revision that goes back to another.
std::string rollback_to(int number);

struct Revision {
  int number = 0;
  RevisionState state = RevisionState::Pending;
  std::string time, description;
  std::string content;  // Equal for equal bundles, whatever their files and order.
  std::size_t objects = 0;
  Settings settings;
  Blob manifests;
  std::vector<SourceInfo> sources;  // By SourceId, without their details. Format 1 has none.
  std::string environment;
  bool operator==(const Revision&) const = default;

  bool is_rollback() const;
};

struct Record {
  std::vector<Revision> revisions;  // Oldest first.
  engine::Inventory inventory;      // Every object that may exist because of the app.
  std::set<ObjectKey> retired;      // Those of the inventory that are not in the bundle.
  bool deleting = false;
  bool operator==(const Record&) const = default;

  const Revision* latest() const { return revisions.empty() ? nullptr : &revisions.back(); }
  const Revision* revision(int number) const;

  // The newest deployed one before the latest.
  const Revision* fallback() const;
  // The newest deployed one.
  const Revision* last_deployed() const;
};

// The record to store before the first write. It lists old and new objects, and vouches for none that is
// about to be written, so a run that is killed leaves no orphan and nothing that passes for unchanged.
// `candidate` becomes a new revision unless the latest has its content.
Record before_apply(Record record, const engine::ApplyPlan& plan, Revision candidate);

// `sources` as the next revision holds them: with their `contents`, and with their counts and states going on
// from the latest revision's.
std::vector<SourceInfo> continue_sources(const Record& record, std::vector<SourceInfo> sources,
                                         const std::map<SourceId, std::string>& contents);

// Numbers and appends `candidate`, unless the latest revision has its content. That one then takes its
// settings and, if a chart or a component differs, its sources; its manifests must then be stored anew.
void add_revision(Record& record, Revision candidate);

// Takes the entries of an apply that has ended.
void after_apply(Record& record, const engine::ApplyPlan& plan, const engine::ApplyState& state,
                 const std::vector<SourceInfo>& sources);

void conclude_revision(Record& record, bool succeeded);

// An object whose kind was not served yet was recorded with a namespace, in case it needed one.
void settle_scopes(Record& record, const Catalog& served);

}  // namespace keelson::app
