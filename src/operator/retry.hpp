#pragma once

#include <algorithm>
#include <random>

#include "base/time.hpp"

namespace keelson::modules {

// 1 s, 2 s, 4 s, ... 32 s, each with up to a tenth of jitter.
inline Duration pause_after(int failures, std::mt19937_64& random) {
  const Duration pause = 1s * (1 << std::clamp(failures - 1, 0, 5));
  return pause + pause * static_cast<int>(random() % 100) / 1000;
}

}  // namespace keelson::modules
