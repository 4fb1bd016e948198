#pragma once

#include "health/health.hpp"

namespace keelson::health {

using BuiltInRule = Health (*)(const Json& live, const Circumstances& circumstances);

// Null for a kind that is not Kubernetes' own, or that is ready by merely existing.
BuiltInRule built_in_rule(const ObjectKey& key);

}  // namespace keelson::health
