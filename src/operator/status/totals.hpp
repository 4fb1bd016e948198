#pragma once

#include <cstddef>

#include "base/time.hpp"

namespace keelson::modules {

struct RunTotals {
  std::size_t runs = 0, failures = 0;
  double seconds = 0;

  void count(bool succeeded, Duration took) {
    ++runs;
    if (!succeeded) ++failures;
    seconds += std::chrono::duration<double>{took}.count();
  }
};

}  // namespace keelson::modules
