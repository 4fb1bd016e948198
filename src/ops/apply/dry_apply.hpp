#pragma once

#include "ops/apply/reviewed_run.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

// Emits the results that an apply would. True if it would succeed, as far as can be told.
bool dry_apply(const Session& session, Input input, ApplyOptions options, bool is_rollback,
               const ReviewedRun* reviewed);

}  // namespace keelson::ops
