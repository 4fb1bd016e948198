#pragma once

#include <vector>

#include "engine/apply/context.hpp"

// A Service, Ingress or route that has left the bundle, and holds what a new one needs.
namespace keelson::engine {

// Whether `refusal`, of a new object, may be because of `old`, which is of the same kind. Pure.
bool is_in_the_way(const Json& old, const Json& manifest, const cluster::Error& refusal);

// Whether each of these ResourceQuotas, of the manifest's namespace, has room for it once `old` is gone.
// Pure.
bool fits_in_place_of(const Json& old, const Json& manifest, const Resource& resource,
                      const std::vector<Json>& quotas);

// Prunes one ahead of its turn, if nothing else is wrong with the new object. True if it has.
bool prune_predecessor(ApplyContext& apply, ObjectId id, const Json& body, const cluster::Error& refusal,
                       StepContext& context);

}  // namespace keelson::engine
