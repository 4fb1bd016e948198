#pragma once

#include "cluster/tracker.hpp"
#include "engine/installation.hpp"
#include "engine/scheduler.hpp"
#include "engine/webhook_waits.hpp"

namespace keelson::engine {

// Whether a pending claim is only waiting for its first Pod.
bool binds_on_first_use(cluster::Api& api, const Json& claim);

// The Ready step: watches an applied object until it is healthy, or has failed.
StepResult until_ready(Run& run, Installation& plan, cluster::Tracker& tracker, WebhookWaits& webhooks,
                       ObjectId id, Progress& progress);

}  // namespace keelson::engine
