#include "os/download.hpp"

#include <gmock/gmock.h>

#include <string>
#include <utility>
#include <vector>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "loopback/web_server.hpp"

namespace keelson::os {
namespace {

using test::WebReply;
using test::WebRequest;
using test::WebServer;

WebReply redirect_to(const std::string& location) {
  return {.status = 302, .headers = {{"Location", location}}};
}

TEST(Download, FollowsRedirectsButKeepsThePasswordForItsOwnServer) {
  const WebServer mirror{[](const WebRequest&) { return WebReply{.body = "content"}; }};
  const WebServer origin{[&](const WebRequest& request) {
    return redirect_to(request.target == "/a/first" ? "second?x=1" : mirror.url() + "/last");
  }};
  Runtime runtime;
  EXPECT_EQ(download(runtime, format("http://me:secret@127.0.0.1:{}/a/first", origin.port()), 100).value(),
            "content");
  EXPECT_EQ(origin.requests().at(1).target, "/a/second?x=1");
  EXPECT_EQ(origin.requests().at(1).header("authorization"), "Basic " + base64_encode("me:secret"));
  EXPECT_EQ(mirror.requests().at(0).header("authorization"), "");
}

TEST(Download, IsNeverRedirectedToPlainTextOrToAnotherScheme) {
  const Url secure = Url::parse("https://example.test/a").value();
  EXPECT_EQ(redirect_target(secure, "//other.test/b").value().text(), "https://other.test/b");
  EXPECT_EQ(redirect_target(secure, "http://example.test/b?key=1").error(),
            "it redirects to http://example.test/b, which is not encrypted");
  EXPECT_FALSE(redirect_target(Url::parse("http://example.test/").value(), "file:///manifest.yaml"));
}

TEST(Download, SaysWhatWentWrongWithoutTheQuery) {
  const WebServer server{[](const WebRequest& request) {
    if (request.target.starts_with("/loop")) return redirect_to("/loop");
    // The server compresses this to much less than the limit.
    if (request.target.starts_with("/big")) return WebReply{.body = std::string(100'000, 'x')};
    return WebReply{.status = 404};
  }};
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/loop", "it takes more than the limit of 10 redirects"},
      {"/big", "the reply is larger than the limit of 5000 bytes"},
      {"/gone", "the server answered with status 404"}};
  Runtime runtime;
  for (const auto& [path, reason] : cases) {
    EXPECT_EQ(download(runtime, server.url() + path + "?token=secret", 5000).error().message,
              format("cannot fetch {}{}: {}", server.url(), path, reason));
  }
}

TEST(Download, OutlastsAServerHiccup) {
  int calls = 0;
  const WebServer server{
      [&](const WebRequest&) { return WebReply{.status = ++calls == 1 ? 503 : 200, .body = "ok"}; }};
  Runtime runtime;
  EXPECT_EQ(download(runtime, server.url(), 100).value(), "ok");
}

TEST(Download, RefusesAServerThatNobodyVouchesFor) {
  const WebServer server{[](const WebRequest&) { return WebReply{}; }, test::self_signed("stranger")};
  Runtime runtime;
  EXPECT_THAT(download(runtime, server.url(), 100).error().message, testing::HasSubstr("certificate"));
  EXPECT_THAT(server.requests(), testing::IsEmpty());
}

TEST(Url, IsShownWithoutItsSecretsEvenWhenMalformed) {
  EXPECT_EQ(redact_url("https://me:pw@host.test:8443/a.yaml?sig=1#top"), "https://host.test:8443/a.yaml");
  EXPECT_EQ(redact_url("https://me:p w@host.test:port/a.yaml?sig=1"), "https://host.test:port/a.yaml");
}

TEST(Url, GoesThroughTheProxyUnlessExcepted) {
  struct Case {
    std::string url, exceptions, proxy;
  };
  const std::vector<Case> cases{
      {"https://api.test", "", "secure"},
      {"http://api.test", "", "plain"},
      {"https://localhost:6443", "", ""},
      {"https://127.8.0.1", "", ""},
      {"https://[::1]", "", ""},
      {"https://api.test", "*", ""},
      {"https://api.test", "other, API.test", ""},
      {"https://eu.api.test", "api.test", ""},
      {"https://myapi.test", "api.test", "secure"},
      {"https://api.test", ".api.test", "secure"},
      {"https://eu.api.test", "*.api.test", ""},
      {"https://api.test", "api.test:443", ""},
      {"https://api.test:6443", "api.test:443", "secure"},
      {"https://10.111.0.1", "10.96.0.0/12", ""},
      {"https://10.112.0.1", "10.96.0.0/12", "secure"},
      {"https://[fd00::1]", "fd00::/8", ""},
      {"https://[fd00::1]", "fd00:0::1", ""},
  };
  for (const auto& [url, exceptions, proxy] : cases) {
    EXPECT_EQ(
        proxy_for(Url::parse(url).value(), {.http = "plain", .https = "secure", .exceptions = exceptions}),
        proxy)
        << url << " except " << exceptions;
  }
}

}  // namespace
}  // namespace keelson::os
