#pragma once

#include <cstddef>
#include <random>

#include "base/time.hpp"

namespace keelson::ops::world {

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // Not the standard distributions, which differ between libraries: a seed must mean the same everywhere.
  unsigned below(std::size_t bound) { return static_cast<unsigned>(engine_() % bound); }
  bool percent(unsigned chance) { return below(100) < chance; }
  Duration up_to(Duration longest) { return longest * below(1001) / 1000; }

  template <class Range>
  typename Range::value_type one_of(const Range& range) {
    return range[below(range.size())];
  }

 private:
  std::mt19937 engine_;
};

}  // namespace keelson::ops::world
