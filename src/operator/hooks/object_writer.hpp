#pragma once

#include <vector>

#include "operator/context.hpp"
#include "operator/hooks/kind_finder.hpp"
#include "operator/hooks/object_operations.hpp"

namespace keelson::modules {

// Carries out a hook's operations in order. One that fails does not stop the rest, but a jq program that does
// not compile stops them all.
Done write_objects(const Context& context, KindFinder& kinds, const std::vector<ObjectOperation>& operations,
                   const std::string& hook);

}  // namespace keelson::modules
