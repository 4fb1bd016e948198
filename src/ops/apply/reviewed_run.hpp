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

// Holds a prepared run to its review, if it has one, and to its limit on pruning. It only reads. It gives the
// objects that the run has thereby promised not to prune, or none if the run must not go on.
std::optional<std::set<ObjectKey>> hold_to_promises(engine::Run& run, Preparation& prepared,
                                                    app::OpenApp* app, std::optional<int> max_prune,
                                                    const ReviewedRun* reviewed);

// Emits the results that an apply would. True if it would succeed, as far as can be told.
bool dry_run(const Session& session, Input input, ApplyOptions options, bool is_rollback,
             const ReviewedRun* reviewed);

}  // namespace keelson::ops
