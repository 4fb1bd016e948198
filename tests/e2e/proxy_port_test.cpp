#include <gmock/gmock.h>

#include "base/text.hpp"
#include "e2e/harness.hpp"

namespace keelson::e2e {
namespace {

// Runs in a network namespace of its own, where the well-known ports are free. It prints the one that the
// command calls first.
constexpr std::string_view kPortListener = R"py(
import fcntl, select, socket, struct, subprocess, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH14x", b"lo", IFF_UP))
listeners = [socket.create_server(("127.0.0.1", port)) for port in (80, 443, 1080)]
command = subprocess.Popen(sys.argv[1:])
called = select.select(listeners, [], [], 60)[0]
command.kill()
print(called[0].getsockname()[1])
)py";

TEST(ProxyUrl, WithoutAPortMeansThatOfItsScheme) {
  const auto folder = os::TemporaryFolder::create().value();
  const os::Path kubeconfig = folder.path() / "config";
  os::Runtime runtime;
  for (const auto& [scheme, port] : {std::pair{"http", "80"}, {"https", "443"}, {"socks5", "1080"}}) {
    ASSERT_TRUE(os::write_file(kubeconfig, format(R"(
current-context: c
contexts: [{{name: c, context: {{cluster: c}}}}]
clusters: [{{name: c, cluster: {{server: 'https://api.test', proxy-url: '{}://127.0.0.1'}}}}])",
                                                  scheme)));
    const os::Exit ran =
        os::run(runtime,
                {.program = "unshare",
                 .arguments = {"--map-root-user", "--net", "python3", "-c", std::string{kPortListener},
                               e2e::Test::keelson_path(), "list", "--kubeconfig", kubeconfig}})
            .value();
    EXPECT_EQ(trim(ran.out), port) << ran.err;
  }
}

}  // namespace
}  // namespace keelson::e2e
