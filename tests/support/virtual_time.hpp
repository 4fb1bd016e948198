#pragma once

#include "base/loop.hpp"

namespace keelson::test {

// A Loop whose clock jumps to the next timer whenever every task is waiting.
class VirtualTime final : Driver {
 public:
  explicit VirtualTime(unsigned seed = 1) : loop(*this, seed) {}

  Duration elapsed() const { return now_ - Instant{}; }

  Loop loop;

 private:
  Instant now() const override { return now_; }
  WallTime wall_time() const override;
  void poll(std::optional<Instant> until) override;

  Instant now_;
};

}  // namespace keelson::test
