#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "kube/api_server.hpp"
#include "loopback/folder.hpp"
#include "loopback/web_server.hpp"

namespace keelson::kube {

// An https server on loopback, and a target that trusts it.
struct Serving : testing::Test {
  std::unique_ptr<cluster::Cluster> open() { return open_api_server(runtime, target, patience).value(); }

  std::vector<std::string> authorizations() const {
    std::vector<std::string> values;
    for (const auto& request : server.requests()) values.push_back(request.header("authorization"));
    return values;
  }

  os::Runtime runtime;
  test::Folder folder;
  test::WebServer::Handler handler = [](const test::WebRequest&) { return test::WebReply{.body = "{}"}; };
  test::SelfSigned identity = test::self_signed("api", "IP:127.0.0.1,DNS:api.test");
  test::WebServer server{[this](const test::WebRequest& request) { return handler(request); }, identity};
  Target target{
      .server = {.url = {.scheme = "https", .host = "127.0.0.1", .port = std::to_string(server.port())},
                 .authority = {.data = identity.certificate}}};
  Patience patience{.connect = 1min};
};

}  // namespace keelson::kube
