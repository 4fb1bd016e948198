#pragma once

#include "check/subject.hpp"
#include "keelson/plan.hpp"
#include "manifest/source_info.hpp"
#include "ops/preview/preview.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

// The outcome and the warnings are the run's to give.
Plan plan_of(engine::Run& run, const Preview& preview);

// For a fresh cluster, on which everything is created. Pure.
Plan plan_offline(Objects objects, check::Assumptions assumptions);

}  // namespace keelson::ops
