#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/api.hpp"
#include "engine/plan/apply_plan.hpp"
#include "manifest/object.hpp"
#include "safety/gate.hpp"

namespace keelson::engine {

struct CrdPolicy {
  std::string manager;                        // The field manager of this run.
  std::vector<std::string> accept_data_loss;  // Names of CRDs.
  bool never_downgrade = false;               // Keep a live CRD that covers ours, whoever owns it.
  bool prunes = false;  // This run deletes the instances that its manager applied and its bundle lacks.
  std::set<ObjectKey> left_out;          // Except these, which stay as they are.
  bool keeps_covering = false;           // Keep a live CRD that covers ours, though no other app owns it.
  safety::Permissions permissions;       // For pruning. Its app is the manager's.
  const Inventory* inventory = nullptr;  // If it is known, only what it lists is pruned.
};

// For the CRDs of an apply.
CrdPolicy crd_policy_of(const ApplyPlan& plan);

enum class CrdAction {
  Apply,
  Migrate,   // Apply transitional_crd(), migrate the instances, then apply.
  KeepLive,  // The live one covers ours, and is another's.
  Refuse,
};

struct CrdVerdict {
  CrdAction action = CrdAction::Apply;
  Diagnostics diagnostics;          // Errors for a refusal; otherwise warnings and notes.
  std::string loses;                // What the user has accepted to lose.
  bool rests_on_instances = false;  // Then it holds only for as long as they stay as they are.
};

// Judges replacing `live` by `crd`, reading the live instances only if the change carries a risk. It writes
// nothing. `bundle` holds the new manifests of this run's own instances.
CrdVerdict judge_crd_upgrade(cluster::Api& api, const Object& crd, const Json& live, const Objects& bundle,
                             const CrdPolicy& policy);

// Judges rewriting the instances of `live` in its storage version: the action is Migrate or Refuse.
CrdVerdict judge_migration(cluster::Api& api, const Json& live, const CrdPolicy& policy);

}  // namespace keelson::engine
