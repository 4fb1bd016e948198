#pragma once

#include <memory>

#include "operator/apps/apps.hpp"
#include "os/runtime.hpp"

namespace keelson::modules {

// Each call connects a Client and runs it on a thread of its own, so that nothing holds up the Lease.
std::unique_ptr<AppClient> make_app_client(os::Runtime& runtime, Connection connection);

}  // namespace keelson::modules
