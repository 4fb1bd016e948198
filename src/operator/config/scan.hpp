#pragma once

#include <vector>

#include "operator/config/layout.hpp"

namespace keelson::modules {

// Lists the folders without opening a file. Links are followed, and hidden entries left out, which suits a
// mounted ConfigMap. `global_hooks` may be empty.
Result<Trees> scan(const std::vector<os::Path>& modules, const os::Path& global_hooks);

}  // namespace keelson::modules
