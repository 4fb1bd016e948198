#pragma once

#include <string>
#include <vector>

#include "keelson/inputs.hpp"
#include "keelson/lock.hpp"
#include "os/runtime.hpp"
#include "sources/lock/cache.hpp"

namespace keelson::sources {

// Makes `file` pin the downloads of these sources, and no others.
Result<LockReport, Diagnostics> write_lock(os::Runtime& runtime, const std::vector<Source>& sources,
                                           const std::string& file, const LockOptions& options,
                                           const Cache& cache = Cache::of_user());

}  // namespace keelson::sources
