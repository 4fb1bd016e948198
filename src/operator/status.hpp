#pragma once

#include <map>
#include <string>

#include "operator/work.hpp"

// What /status says, which is never a value. All pure.
namespace keelson::modules {

struct Tally {
  std::size_t runs = 0, failures = 0;
  double seconds = 0;
};

// What only a leader has.
struct Term {
  const Progress& progress;
  std::map<JobId, std::string> activities;  // Of the jobs that are under way.
  std::map<JobId, Tally> tallies;
  bool has_converged = false;
};

struct Standing {
  std::string identity, leader;       // The leader is empty until one is known.
  std::optional<Diagnostic> problem;  // With the cluster, or the election.
};

// `term` is null for a standby. docs/operator.md describes the document.
Json status_of(const Standing& standing, const Desired& desired, const Term* term);

// The document, for people.
std::string render_status(const Json& status);

}  // namespace keelson::modules
