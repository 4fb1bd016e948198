#include "e2e/app_fixture.hpp"
#include "keelson/client.hpp"
#include "loopback/web_server.hpp"

namespace keelson::e2e {
namespace {

class Timeouts : public AppFixture {};

TEST_F(Timeouts, EndADownloadThatHangs) {
  const test::WebServer site{[](const test::WebRequest&) { return test::WebReply{.stay_open = true}; }};
  const std::string url = site.url() + "/all.yaml", plain = file("a.yaml", config("a"));
  for (Words words : std::vector<Words>{{"delete", "-f", url},
                                        {"diff", "-f", url},
                                        {"plan", "--offline", "-f", url},
                                        {"plan", "--offline", "-f", plain, "--requires", url},
                                        {"crds", "check", "--from", plain, "--to", url},
                                        {"rehearse", "-f", url}}) {
    words.emplace_back("--timeout=150ms");
    EXPECT_THAT(keelson(words), saying("timed out after 150ms while reading the input")) << join(words, " ");
  }
}

TEST_F(Timeouts, CountFromTheStartThatOperationsShare) {
  Client client = Client::connect({.kubeconfig = kubeconfig()}).value();
  const Bundle bundle = Bundle::parse(config("a")).value();
  const Control late{.started = std::chrono::steady_clock::now() - 1h};
  for (const Outcome& outcome : {client.apply(bundle, {}, late), client.remove(bundle, {}, late),
                                 client.plan(bundle, {}, late).outcome, client.diff(bundle, {}, late).outcome,
                                 client.wait_for_crds({"widgets." + group()}, {}, late)}) {
    ASSERT_EQ(outcome.failures.size(), 1U);
    EXPECT_EQ(outcome.failures[0].diagnostic.code, "timeout");
  }
  EXPECT_TRUE(client.plan(bundle, {.timeout = 0ms}, late).outcome.succeeded());
}

}  // namespace
}  // namespace keelson::e2e
