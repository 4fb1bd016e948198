#pragma once

#include <set>

#include "engine/gate/executor.hpp"
#include "ops/apply/preparation.hpp"

namespace keelson::ops {

// Lets a retired object go during the apply only if the pruning that follows would take it. The arguments
// must outlive the judge.
engine::Judge early_pruning_judge(engine::Run& run, const Preparation& prepared, const app::Record& record,
                                  app::Store& store, const std::set<ObjectKey>& spared);

}  // namespace keelson::ops
