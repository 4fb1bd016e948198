#pragma once

#include <optional>
#include <vector>

#include "manifest/source_info.hpp"
#include "ops/preview/dry_run.hpp"
#include "ops/preview/preview.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

// None if nothing that the object says would change. Secrets are masked, and so is what `decrypted` finds.
std::optional<Difference> difference_of(DryRunResult dry_run, const engine::Redactor& decrypted = {});

// Sorted by file name. What would fail is a failure of the run, and is left out. The outcome is the run's to
// give. What would be pruned must have been read.
Diff diff_of(const Session& session, Preview preview, const AppName& app);

}  // namespace keelson::ops
