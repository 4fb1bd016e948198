#include "support/virtual_time.hpp"

#include <stdexcept>

namespace keelson::test {

WallTime VirtualTime::wall_time() const { return *parse_time("2030-01-01T00:00:00Z") + elapsed(); }

void VirtualTime::poll(std::optional<Instant> until) {
  if (!until) throw std::logic_error("deadlock: every task waits, and no timer is set");
  now_ = std::max(now_, *until);
}

}  // namespace keelson::test
