#pragma once

#include <optional>
#include <string>

#include "keelson/plan.hpp"
#include "ops/apply/reviewed_run.hpp"
#include "ops/session.hpp"

// The previews, as whole operations. Their outcomes and warnings are the run's to give.
namespace keelson::ops {

Plan plan(const Session& session, Input input, const ApplyOptions& options);

Diff diff(const Session& session, Input input, const ApplyOptions& options);

struct Reviewed {
  Plan plan;
  Diff diff;
  std::optional<ReviewedRun> run;  // None if it would be refused before it began.
};

// `rollback` describes the revision that a rollback would make, and is empty for an apply.
Reviewed review(const Session& session, Input input, const ApplyOptions& options,
                const std::string& rollback = {});

Reviewed review_rollback(const Session& session, std::optional<int> revision, ApplyOptions options);

}  // namespace keelson::ops
