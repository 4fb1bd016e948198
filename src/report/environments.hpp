#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/json.hpp"
#include "keelson/check.hpp"
#include "keelson/events.hpp"
#include "report/console.hpp"

namespace keelson::report {

// The checks of several environments, each with its name, as one. What they share is said once, and a note on
// each finding names the environments that have it.
CheckReport merge_environments(const std::vector<std::pair<std::string, CheckReport>>& reports);

// One environment of a run through several.
struct EnvironmentRun {
  std::string environment;
  std::optional<Outcome> outcome;  // None if an earlier one has failed.
};

std::string render_environments(const std::vector<EnvironmentRun>& runs, Style style = {});
JsonObject json_of(const std::vector<EnvironmentRun>& runs);

}  // namespace keelson::report
