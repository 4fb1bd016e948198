#include <string>
#include <utility>
#include <vector>

#include "base/encoding.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "unit/kube/serving.hpp"

namespace keelson::kube {
namespace {

struct Logins : Serving {
  // In the script, $n counts its runs from 1, and `answer STATUS` prints an ExecCredential.
  void use_plugin(const std::string& script) {
    const std::string preamble = R"(cd "$FOLDER"; printf x >> runs; n=$(wc -c < runs)
answer() { printf '{"apiVersion": "client.authentication.k8s.io/v1", "status": %s}' "$1"; }
)";
    target.user.plugin = Plugin{.api_version = "client.authentication.k8s.io/v1",
                                .command = "sh",
                                .arguments = {"-c", preamble + script},
                                .environment = {{"FOLDER", folder.path()}},
                                .interaction = Plugin::Interaction::Never};
  }

  void accept_only(const std::string& token) {
    handler = [token](const test::WebRequest& request) {
      return test::WebReply{.status = request.header("authorization") == "Bearer " + token ? 200 : 401};
    };
  }

  std::size_t plugin_runs() const { return folder.read("runs").size(); }
};

int status_of_a_request(cluster::Cluster& cluster) { return cluster.send({.path = "/"}).value().status; }

TEST_F(Logins, ConcurrentRequestsShareOneRunAndOneRefresh) {
  use_plugin(R"(answer "{\"token\": \"t$n\"}")");
  accept_only("t2");
  const auto cluster = open();
  for_each_index(runtime.loop(), 4, [&](std::size_t) { EXPECT_EQ(status_of_a_request(*cluster), 200); });
  EXPECT_EQ(status_of_a_request(*cluster), 200);
  EXPECT_EQ(plugin_runs(), 2U);
}

TEST_F(Logins, ARefusedRequestIsResentOnlyOnce) {
  use_plugin(R"(answer "{\"token\": \"t$n\"}")");
  accept_only("none of them");
  EXPECT_EQ(status_of_a_request(*open()), 401);
  EXPECT_THAT(authorizations(), testing::ElementsAre("Bearer t1", "Bearer t2"));
}

TEST_F(Logins, AFixedTokenIsNotResent) {
  target.user.token.data = "wrong";
  accept_only("right");
  EXPECT_EQ(status_of_a_request(*open()), 401);
  EXPECT_THAT(authorizations(), testing::ElementsAre("Bearer wrong"));
}

TEST_F(Logins, ATokenIsKeptUntilItExpires) {
  use_plugin(R"(answer "{\"token\": \"t$n\", \"expirationTimestamp\": \"2$((n - 1))01-01-01T00:00:00Z\"}")");
  const auto cluster = open();
  for (int i = 0; i < 3; ++i) status_of_a_request(*cluster);
  EXPECT_THAT(authorizations(), testing::ElementsAre("Bearer t1", "Bearer t2", "Bearer t2"));
}

TEST_F(Logins, AZeroExpiryMeansNever) {
  use_plugin(R"(answer '{"token": "t", "expirationTimestamp": "0001-01-01T00:00:00Z"}')");
  const auto cluster = open();
  for (int i = 0; i < 2; ++i) EXPECT_EQ(status_of_a_request(*cluster), 200);
  EXPECT_EQ(plugin_runs(), 1U);
}

TEST_F(Logins, ARotatedTokenFileIsReadAgain) {
  target.user.token.file = folder.write("token", "old\n");
  accept_only("new");
  const auto cluster = open();
  EXPECT_EQ(status_of_a_request(*cluster), 401);
  folder.write("token", "new\n");
  EXPECT_EQ(status_of_a_request(*cluster), 200);
}

TEST_F(Logins, APluginCanRotateCertificates) {
  for (const std::string number : {"1", "2"}) {
    const auto client = test::self_signed("client" + number);
    folder.write("status" + number, to_json(JsonObject{{"clientCertificateData", client.certificate},
                                                       {"clientKeyData", client.key}}));
  }
  use_plugin("answer \"$(cat status$n)\"");
  handler = [](const test::WebRequest& request) {
    return test::WebReply{.status = request.client_name == "client2" ? 200 : 401};
  };
  EXPECT_EQ(status_of_a_request(*open()), 200);
  EXPECT_EQ(server.requests().at(0).client_name, "client1");
}

TEST_F(Logins, AKeyThatDoesNotMatchIsNamed) {
  target.user.certificate.data = test::self_signed("one").certificate;
  target.user.key.data = test::self_signed("other").key;
  const auto error = open()->send({.path = "/"}).error();
  EXPECT_THAT(error.why.message, testing::HasSubstr("not a matching"));
  EXPECT_FALSE(error.transient);
}

TEST_F(Logins, APluginIsToldOfTheClusterWhenItAsks) {
  use_plugin(R"(printf %s "$KUBERNETES_EXEC_INFO" > info; answer '{"token": "t"}')");
  target.user.plugin->wants_cluster = true;
  target.server.plugin_config = JsonObject{{"audience", "shop"}};
  status_of_a_request(*open());
  const Json info = parse_json(folder.read("info")).value();
  EXPECT_EQ(text_at(info, "kind"), "ExecCredential");
  EXPECT_EQ(bool_at(info, "spec.interactive"), false);
  EXPECT_EQ(text_at(info, "spec.cluster.server"), server.url());
  EXPECT_EQ(text_at(info, "spec.cluster.certificate-authority-data"), base64_encode(identity.certificate));
  EXPECT_EQ(text_at(info, "spec.cluster.config.audience"), "shop");
}

TEST_F(Logins, ALoginSurvivesTheRequestThatBeganIt) {
  use_plugin(R"(answer '{"token": "t"}')");
  const auto cluster = open();
  first_of(runtime.loop(), {[&] { status_of_a_request(*cluster); }, [] {}});
  EXPECT_EQ(status_of_a_request(*cluster), 200);
  EXPECT_EQ(plugin_runs(), 1U);
}

TEST_F(Logins, AFailingPluginIsExplainedWithoutItsOutput) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"echo hunter2; exit 4", "exited with status 4"},
      {"echo '{hunter2'", "did not print an ExecCredential"},
      {R"(echo '{"apiVersion": "v0", "status": {"token": "hunter2"}}')",
       "did not answer in client.authentication.k8s.io/v1, as the kubeconfig asks"},
      {R"(answer '{"clientKeyData": "hunter2"}')",
       "must give a token, or a certificate together with its key"},
  };
  for (const auto& [script, fault] : cases) {
    use_plugin(script);
    const auto error = open()->send({.path = "/"}).error();
    EXPECT_EQ(error.why.message, "the credential plugin sh " + fault);
    EXPECT_FALSE(error.transient);
  }
  EXPECT_THAT(server.requests(), testing::IsEmpty());
}

TEST_F(Logins, AMissingPluginShowsItsInstallHint) {
  target.user.plugin = Plugin{.command = folder / "cloud-login", .install_hint = "ask your administrator\n"};
  const Diagnostic error = open()->send({.path = "/"}).error().why;
  EXPECT_EQ(error.code, "credential-plugin-missing");
  EXPECT_EQ(error.help, "ask your administrator");
}

}  // namespace
}  // namespace keelson::kube
