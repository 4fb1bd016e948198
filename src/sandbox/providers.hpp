#pragma once

#include "sandbox/world.hpp"

// Stand-ins for a cloud and for well-known operators. Each runs until its task is cancelled.
namespace keelson::sandbox {

void provide_volumes(World& world);
void provide_load_balancers(World& world);

// Issues Certificates, and gives instances a healthy status. Returns at once if the kind is not well known.
void operate_kind(World& world, const Json& crd);

}  // namespace keelson::sandbox
