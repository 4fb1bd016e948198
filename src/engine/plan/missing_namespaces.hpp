#pragma once

#include <set>

#include "engine/plan/apply_plan.hpp"
#include "engine/plan/cluster_info.hpp"

namespace keelson::engine {

// An error for each namespace that nothing here could make, which would fail the run halfway. `bundle` also
// has the hooks that are not due. Pure.
Diagnostics check_namespaces(const ApplyPlan& plan, const std::set<ObjectKey>& bundle, const Catalog& catalog,
                             const LiveNamespaces& namespaces);

}  // namespace keelson::engine
