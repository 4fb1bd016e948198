#pragma once

#include <map>
#include <string>

#include "operator/bindings/dispatcher.hpp"
#include "operator/status/totals.hpp"
#include "operator/steps/work.hpp"

// What /status says, which is never a value. All pure.
namespace keelson::modules {

// What only a leader has.
struct LeaderStatus {
  const ReconcileState& state;
  std::map<WorkId, std::string> activities;  // Of the items that are under way.
  std::map<WorkId, RunTotals> totals;
  bool has_converged = false;
  std::vector<QueueStatus> queues;
  std::map<HookId, RunTotals> hook_totals;  // Of the runs that came from queues.
};

struct ElectionStatus {
  std::string identity, leader;       // The leader is empty until one is known.
  std::optional<Diagnostic> problem;  // With the cluster, or the election.
};

// `leader_status` is null for a standby. docs/operator.md describes the document.
Json status_of(const ElectionStatus& election, const Desired& desired, const LeaderStatus* leader_status);

// The document, for people.
std::string render_status(const Json& status);

}  // namespace keelson::modules
