#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "engine/plan/inventory.hpp"
#include "engine/plan/policy.hpp"
#include "graph/install.hpp"
#include "ownership/added_fields.hpp"

namespace keelson::engine {

enum class ApplyMode {
  Write,
  Migrate,   // A CRD whose instances must first move to its new storage version.
  KeepLive,  // A CRD that another app has in a newer form.
  Unchanged,
  AlreadyRan,  // A Job that succeeded and was collected.
  Await,       // Someone else creates it.
};

// What is to be done with one object.
struct ObjectPlan {
  ApplyMode mode = ApplyMode::Write;
  std::string hash;
  std::size_t bytes = 0;  // The size of its manifest.
  std::vector<ownership::ExternalField> external;
  ownership::Origin origin = ownership::Origin::Created;
  bool was_absent = false;
  bool was_overdue = false;  // Its rollout had missed its deadline before this run, which may be the cure.
  std::optional<ownership::HelmRelease> release;  // Whose marks it gets.
  bool runs_again = false;                        // A Job that has failed before this run.
  std::set<std::string> unknown_fields;           // To be left out; see schema/field_names.hpp.
  std::optional<Instant> instances_judged_at;     // For a CRD whose change could harm some.
  bool schema_may_change = false;  // The run writes its CRD, or something else that may bring one.
  std::vector<ownership::AddedField> unwanted;  // To be removed, by a strict run.

  bool writes() const {
    return mode != ApplyMode::Unchanged && mode != ApplyMode::AlreadyRan && mode != ApplyMode::Await;
  }
};

// Everything that is decided before the first write. It stays as it is during the run.
struct ApplyPlan {
  ApplyPolicy policy;
  Objects objects;
  std::vector<ObjectPlan> object_plans;  // One for each object.
  graph::InstallGraph order;
  Catalog served;                  // Before the run.
  Objects webhook_configurations;  // On the cluster before the run.
  std::set<ObjectKey> retired;     // The app's objects that have left the bundle.
  Objects skipped;                 // Left out, as their kinds are missing.

  std::optional<Operation> operation;  // Whose hooks are among the objects.
  graph::SyncPositions positions;      // One for each object, or none if the bundle has no hooks.
  Objects not_due;                     // The rest of the bundle.
  Objects left_out;  // The app's other objects, which a run on a part of it leaves as they are.
  std::set<std::pair<SourceId, std::string>> other_hashes;  // Of those two.
  bool has_components = false;    // If so, each source's hooks are due by themselves.
  std::set<ObjectKey> unmanaged;  // Those of the bundle that are neither written nor deleted.

  bool is_hook(graph::ObjectId id) const { return id < positions.size() && positions[id].hook; }
  bool writes() const;
};

// A copy of all that the plan was made from, less what it leaves out. A Job that runs twice is repeated.
Objects bundle_of(const ApplyPlan& plan);

std::set<ObjectKey> keys_to_write(const ApplyPlan& plan);

// What an object's manifest is known by in the inventory.
std::string hash_of(const Json& manifest);

// Makes the CRD's migration follow its being ready and, where it has one, its conversion webhook.
graph::StepId add_migration(graph::Graph& graph, graph::ObjectId crd);

}  // namespace keelson::engine
