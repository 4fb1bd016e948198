#pragma once

#include <optional>
#include <set>
#include <string>

#include "keelson/options.hpp"
#include "manifest/source_info.hpp"
#include "ops/preview/baseline.hpp"

namespace keelson::ops {

// All that it takes to do later what a preview has shown.
struct ReviewedRun {
  Input input;
  ApplyOptions options;  // Its `dry_run` says who judged the preview.
  std::string rollback;  // The description of the revision that it makes, if it is a rollback.
  Baseline baseline;
};

// The options of the review, but for those that say only how a run is carried out.
ApplyOptions options_to_follow(const ReviewedRun& reviewed, const ApplyOptions& given);

// Checks a prepared run against its saved plan, if it has one, and against --max-prune. It only reads. It
// gives the objects that were counted as kept, and so must not be pruned; or none if the run must not go on.
std::optional<std::set<ObjectKey>> check_plan_and_limit(engine::Run& run, Preparation& prepared,
                                                        app::OpenApp* app, std::optional<int> max_prune,
                                                        const ReviewedRun* reviewed);

}  // namespace keelson::ops
