#pragma once

#include "keelson/adoption.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

// The record is written before any object is marked, and the other tool's is retired last, so it can be run
// again after a kill.
void adopt(const Session& session, const AdoptOptions& options);

}  // namespace keelson::ops
