#pragma once

#include "sandbox/world.hpp"

namespace keelson::sandbox {

// Takes a Pod through its script. Returns when nothing more will happen to it.
void run_pod(World& world, SimulatedPod& pod);

// Sees a terminating Pod out.
void stop_pod(World& world, SimulatedPod& pod);

}  // namespace keelson::sandbox
