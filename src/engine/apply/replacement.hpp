#pragma once

#include "engine/apply/context.hpp"
#include "engine/gate/executor.hpp"

// Deleting an object so that it can be created again with a changed immutable field.
namespace keelson::engine {

safety::Verdict may_replace(cluster::Api& api, const ApplyPlan& plan, const Object& manifest,
                            const Json& live);

// Asks, by a dry run, whether `replacement` could be created once its name is free.
cluster::Reply<> check_replacement(cluster::Api& api, const Resource& resource, const Json& replacement);

// Deletes the object, once the server has confirmed that it would accept `replacement`, and waits until it is
// gone.
cluster::Reply<Deletion> delete_for_replace(ApplyContext& apply, ObjectId id, const safety::Permit& permit,
                                            const Json& replacement, StepContext& context);

}  // namespace keelson::engine
