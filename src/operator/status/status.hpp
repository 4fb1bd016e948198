#pragma once

#include <map>
#include <string>

#include "operator/steps/work.hpp"

// What /status says, which is never a value. All pure.
namespace keelson::modules {

struct RunTotals {
  std::size_t runs = 0, failures = 0;
  double seconds = 0;
};

// What only a leader has.
struct LeaderStatus {
  const ReconcileState& state;
  std::map<WorkId, std::string> activities;  // Of the items that are under way.
  std::map<WorkId, RunTotals> totals;
  bool has_converged = false;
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
