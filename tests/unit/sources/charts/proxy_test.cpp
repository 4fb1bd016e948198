#include "sources/charts/proxy.hpp"

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "os/download.hpp"

namespace keelson::sources {
namespace {

// Gives one answer to everything, and remembers what it was asked.
struct OneAnswer : cluster::Cluster {
  std::string address() const override { return "test"; }
  cluster::Exchange send(const cluster::Request& request) override {
    asked.push_back(request.method + " " + request.uri());
    return answer;
  }
  cluster::Exchange stream(const cluster::Request& request,
                           const std::function<bool(std::string_view)>&) override {
    return send(request);
  }

  cluster::Response answer{.status = 200, .body = "{}"};
  std::vector<std::string> asked;
};

struct HelmsView : testing::Test {
  os::Runtime runtime;
  OneAnswer server;
  cluster::Api api{runtime.loop(), server};
  Capabilities capabilities;
  ClusterView view{capabilities, version_document("1.31"), &api};
};

TEST_F(HelmsView, PassesOnPlainReadsAndNothingElse) {
  for (const char* path : {"/api/v1/namespaces/a/pods/b/exec", "/api/v1/nodes/a/proxy", "/api/v1/watch/pods",
                           "/api/v1/pods/..", "/api/v1/nodes/a%2Fproxy", "/metrics", "/api/", ""}) {
    EXPECT_EQ(view.answer("GET", path).status, 404) << path;
  }
  EXPECT_EQ(view.answer("DELETE", "/api/v1/namespaces/a").status, 405);
  EXPECT_THAT(server.asked, testing::IsEmpty());
  for (const char* path :
       {"/api/v1/namespaces/a", "/api/v1/namespaces/a/secrets/b", "/apis/apps/v1/deployments"}) {
    EXPECT_EQ(view.answer("GET", path).status, 200) << path;
  }
  EXPECT_EQ(server.asked.size(), 3U);
}

TEST_F(HelmsView, ARefusalDoesNotLookLikeAbsence) {
  server.answer = status_reply(403, "Forbidden", "secrets is forbidden");
  EXPECT_EQ(view.answer("GET", "/api/v1/namespaces/a/secrets/b").status, 403);
}

TEST_F(HelmsView, IsServedOnlyWithTheToken) {
  const auto proxy = Proxy::start(runtime, view).value();
  const std::string url = proxy->url();
  EXPECT_THAT(os::download(runtime, url + "/version?timeout=32s", 1000).value_or(""),
              testing::HasSubstr("v1.31.0"));
  EXPECT_FALSE(os::download(runtime, url.substr(0, url.rfind('/')) + "/api/v1/secrets", 1000));
  EXPECT_FALSE(os::download(runtime, url.substr(0, url.size() - 1) + "x/api/v1/secrets", 1000));
  EXPECT_THAT(server.asked, testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::sources
