#pragma once

#include <optional>

#include "manifest/object.hpp"
#include "manifest/source_info.hpp"
#include "ops/apply/reviewed_run.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

void apply(const Session& session, Input input, const ApplyOptions& options);

// It may be a rollback. See options_to_follow() for which of `options` count.
void apply_reviewed(const Session& session, const ReviewedRun& reviewed, const ApplyOptions& options);

void rollback(const Session& session, std::optional<int> revision, const ApplyOptions& options);

}  // namespace keelson::ops
