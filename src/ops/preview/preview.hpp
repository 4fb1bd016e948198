#pragma once

#include <optional>
#include <vector>

#include "app/removal/removal_plan.hpp"
#include "keelson/options.hpp"
#include "ops/apply/preparation.hpp"
#include "ops/preview/dry_run.hpp"
#include "ops/session.hpp"

// Finding out what an apply would do. Nothing here writes.
namespace keelson::ops {

struct Effects {
  app::RemovalPlan removal;
  // The bundle's objects in their order, then those that would be pruned in theirs, then the rest.
  std::vector<DryRunResult> results;
};

// What would be refused is a failure of the run. `app` is null without a name.
Result<Effects> find_effects(engine::Run& run, Preparation& prepared, app::OpenApp* app, DryRun judge);

// Gives the objects that would be pruned their `before`, of which the removal has read only a part.
void read_pruned(engine::Run& run, Effects& effects);

struct Preview {
  Preparation prepared;
  Effects effects;
};

// None if the apply would be refused before it began. The server judges, unless the options say otherwise.
std::optional<Preview> preview_apply(const Session& session, Input input, const ApplyOptions& options,
                                     bool is_rollback = false);

}  // namespace keelson::ops
