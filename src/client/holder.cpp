#include "base/encoding.hpp"
#include "base/text.hpp"
#include "client/state.hpp"
#include "os/host.hpp"

namespace keelson {

// "HOST_PID_MACHINE_RANDOM". MACHINE is equal only among processes that see the same process ids.
app::Holder make_holder(Loop& loop) {
  const std::string identity = os::host_identity();
  const std::string machine = identity.empty() ? "" : short_digest(identity).substr(0, 12);
  const auto is_dead = [machine](std::string_view other) {
    const auto parts = split(other, '_');
    if (machine.empty() || parts.size() < 4 || parts[parts.size() - 2] != machine) return false;
    const auto pid = parse_integer(parts[parts.size() - 3]);
    return pid > 0 && pid <= INT32_MAX && !os::is_process_alive(static_cast<int>(*pid));
  };
  return {format("{}_{}_{}_{:08x}", os::host_name(), os::process_id(), machine, loop.random()() >> 32),
          is_dead};
}

}  // namespace keelson
