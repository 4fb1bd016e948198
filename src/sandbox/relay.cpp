#include "sandbox/relay.hpp"

#include <deque>
#include <string>
#include <utility>

#include "base/tasks.hpp"

namespace keelson::sandbox {
namespace {

// With this many reads under way, the sender has to wait, as it would for a TCP window.
constexpr std::size_t kMostPackets = 4096;

struct Packet {
  Instant due;
  std::string bytes;  // Empty for the end of the stream.
};

}  // namespace

Relay::Relay(os::Runtime& runtime, os::Port listener, int target_port, Duration round_trip)
    : runtime_(runtime),
      listener_(std::move(listener)),
      target_port_(target_port),
      round_trip_(round_trip),
      was_cut_(runtime.loop()),
      tasks_(runtime.loop()) {
  tasks_.spawn([this] {
    os::serve_connections(runtime_, listener_.holder, [this](os::Socket& client) { carry(client); });
  });
}

void Relay::cut() {
  cut_up_to_ = connections_;
  was_cut_.notify_all();
}

void Relay::stall() { stalled_up_to_ = connections_; }

void Relay::carry(os::Socket& client) {
  const std::uint64_t connection = ++connections_;
  Loop& loop = runtime_.loop();
  loop.sleep(round_trip_);  // TCP's own handshake.
  os::Descriptor upstream = os::connect_to_loopback(runtime_, target_port_);
  if (!upstream) return;
  os::Socket server{runtime_, std::move(upstream)};
  const Work both_ways = [&] {
    all_of(loop, {[&] { pump(client, server, connection); }, [&] { pump(server, client, connection); }});
  };
  first_of(loop, {both_ways, [&] { was_cut_.wait([&] { return connection <= cut_up_to_; }); }});
}

void Relay::pump(os::Socket& from, os::Socket& to, std::uint64_t connection) {
  Loop& loop = runtime_.loop();
  std::deque<Packet> under_way;
  Signal moved{loop};
  TaskGroup reader{loop};
  reader.spawn([&] {
    for (bool open = true; open;) {
      moved.wait([&] { return under_way.size() < kMostPackets; });
      std::string bytes = from.read();
      open = !bytes.empty();
      under_way.push_back({loop.now() + round_trip_ / 2, std::move(bytes)});
      moved.notify_all();
    }
  });
  for (;;) {
    moved.wait([&] { return !under_way.empty(); });
    const Packet packet = std::move(under_way.front());
    under_way.pop_front();
    moved.notify_all();
    if (packet.due > loop.now()) loop.sleep_until(packet.due);
    const bool stalled = connection <= stalled_up_to_;
    if (packet.bytes.empty()) return stalled ? void() : to.finish_writing();
    if (!stalled && !to.write(packet.bytes)) return;
  }
}

}  // namespace keelson::sandbox
