#pragma once

#include <string>

#include "base/json.hpp"

namespace keelson::modules {

// The status document in Prometheus's text format.
std::string metrics_of(const Json& status);

}  // namespace keelson::modules
