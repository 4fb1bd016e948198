#pragma once

#include <string>
#include <vector>

#include "keelson/plan.hpp"
#include "ops/preview/preview.hpp"

// What a reviewed run rests on, and whether it still holds. All pure.
namespace keelson::ops {

struct ReviewedChange {
  Change change;
  std::string state;  // A digest of the live object. Empty if it is absent, or its state does not matter.
};

struct Baseline {
  int revision = 0;                     // The app's latest; 0 if it has none.
  std::string content;                  // Of that revision.
  std::vector<ReviewedChange> changes;  // Of all objects but the unchanged.
};

// What would be pruned must have been read.
Baseline baseline_of(const Preparation& prepared, const Effects& effects);

// An error unless the app is at the revision that was reviewed.
Result<> check_revision(const Baseline& reviewed, const app::Record& record);

// An error unless a run would now do what was reviewed, to objects that are as they were.
Result<> check_changes(const Baseline& reviewed, const Baseline& now);

}  // namespace keelson::ops
