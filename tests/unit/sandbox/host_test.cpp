#include <gmock/gmock.h>

#include <set>

#include "base/tasks.hpp"
#include "sandbox/certificates.hpp"
#include "sandbox/relay.hpp"

namespace keelson::sandbox {
namespace {

TEST(Ports, ReservedOnesAreNotHandedOutAgain) {
  std::vector<os::Port> ports;
  std::set<int> numbers;
  for (int i = 0; i < 500; ++i) numbers.insert(ports.emplace_back(*os::reserve_port()).number);
  EXPECT_EQ(numbers.size(), ports.size());
}

TEST(Relays, DelayBytesButKeepThemAll) {
  os::Runtime runtime;
  const os::Port echo = *os::listen_on_loopback();
  TaskGroup server{runtime.loop()};
  server.spawn([&] {
    os::serve_connections(runtime, echo.holder, [](os::Socket& socket) {
      while (true) {
        const std::string bytes = socket.read();
        if (bytes.empty() || !socket.write(bytes)) return;
      }
    });
  });
  const Relay relay{runtime, *os::listen_on_loopback(), echo.number, 20ms};
  std::string sent;
  for (int i = 0; i < 200'000; ++i) sent += std::to_string(i);

  const Instant start = runtime.loop().now();
  os::Socket client{runtime, os::connect_to_loopback(runtime, relay.port())};
  ASSERT_TRUE(client.write(sent));
  client.finish_writing();
  std::string received;
  for (std::string bytes; !(bytes = client.read()).empty();) received += bytes;

  EXPECT_TRUE(received == sent);
  EXPECT_GE(runtime.loop().now() - start, 40ms);  // One round trip to connect, and one for the bytes.
}

TEST(SandboxCertificates, AreTrustedOnlyByTheirAuthority) {
  const KeyPair authority = make_authority("ours");
  const KeyPair pair =
      issue_certificate(authority, {.name = std::string(100, 'n'), .hosts = {"hook.shop.svc"}});
  EXPECT_TRUE(trusts(authority.certificate, pair.certificate));
  EXPECT_FALSE(trusts(make_authority("ours").certificate, pair.certificate));
  EXPECT_FALSE(trusts("\n", pair.certificate));
  EXPECT_TRUE(can_serve(pair, "hook.shop.svc"));
  EXPECT_FALSE(can_serve(pair, "other.shop.svc"));
  EXPECT_FALSE(can_serve({pair.certificate, authority.key}, "hook.shop.svc"));
}

}  // namespace
}  // namespace keelson::sandbox
