#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "base/text.hpp"
#include "kube/locate.hpp"
#include "loopback/folder.hpp"

namespace keelson::kube {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string config_with(std::string_view cluster, std::string_view user) {
  return format(R"(
current-context: here
contexts: [{{name: here, context: {{cluster: c, user: u}}}}]
clusters: [{{name: c, cluster: {{{}}}}}]
users: [{{name: u, user: {{{}}}}}]
)",
                cluster, user);
}

constexpr std::string_view kSomeServer = "server: 'https://api.test'";

struct Locating : testing::Test {
  Result<Target> read(std::string_view cluster, std::string_view user, Connection connection = {}) const {
    connection.kubeconfig = folder.write("config", config_with(cluster, user));
    return locate(connection, surroundings);
  }

  void move_into_a_pod() {
    surroundings.service_host = "fd00::1";
    surroundings.service_port = "443";
    folder.write("account/token", "own");
    folder.write("account/namespace", "shop\n");
  }

  test::Folder folder;
  Surroundings surroundings{.home = folder / "home", .account_folder = folder / "account"};
};

TEST_F(Locating, TheFirstFileToDefineSomethingWinsWhole) {
  const std::string first = folder.write("a/config", R"(
users: [{name: u, user: {tokenFile: token}}]
contexts: [{name: here, context: {cluster: c, user: u, namespace: shop}}])");
  const std::string second =
      folder.write("b/config", config_with("server: 'https://api.test/k8s/', certificate-authority: ca.crt",
                                           "token: loses, as: loses"));
  surroundings.kubeconfig_list =
      join({folder / "missing", first, "", folder.write("empty", ""), second}, ":");

  const Target target = locate({}, surroundings).value();
  EXPECT_EQ(target.server.url.text(), "https://api.test/k8s");
  EXPECT_EQ(target.server.authority.file, folder / "b/ca.crt");
  EXPECT_EQ(target.user.token.file, folder / "a/token");
  EXPECT_EQ(target.user.token.data, "");
  EXPECT_EQ(target.as.user, "");
  EXPECT_EQ(target.default_namespace, "shop");
}

TEST_F(Locating, ANamedFileComesBeforeTheVariableWhichComesBeforeHome) {
  folder.write("home/.kube/config", config_with("server: 'https://home.test'", ""));
  EXPECT_EQ(locate({}, surroundings).value().server.url.host, "home.test");
  surroundings.kubeconfig_list = folder.write("listed", config_with("server: 'https://listed.test'", ""));
  EXPECT_EQ(locate({}, surroundings).value().server.url.host, "listed.test");
  EXPECT_EQ(read(kSomeServer, "").value().server.url.host, "api.test");
  EXPECT_EQ(locate({.kubeconfig = folder / "missing"}, surroundings).error().code, "unreadable-file");
}

TEST_F(Locating, APodUsesItsOwnAccountOnlyWhenNothingElseIsAskedFor) {
  EXPECT_EQ(locate({}, surroundings).error().code, "no-cluster");
  move_into_a_pod();
  const Target target = locate({.as_user = "ada"}, surroundings).value();
  EXPECT_EQ(target.server.url.text(), "https://[fd00::1]:443");
  EXPECT_EQ(target.server.authority.file, folder / "account/ca.crt");
  EXPECT_EQ(target.user.token.read().value(), "own");
  EXPECT_EQ(target.default_namespace, "shop");
  EXPECT_EQ(target.as.user, "ada");

  EXPECT_EQ(locate({.context = "staging"}, surroundings).error().code, "not-in-kubeconfig");
  EXPECT_EQ(locate({.kubeconfig = folder.write("empty", "")}, surroundings).error().code, "no-cluster");
}

TEST_F(Locating, APodsNamespaceStandsInUnlessTheContextNamesOne) {
  surroundings.pod_namespace = "annex";
  EXPECT_EQ(read(kSomeServer, "").value().default_namespace, "default");
  move_into_a_pod();
  EXPECT_EQ(locate({}, surroundings).value().default_namespace, "annex");
  EXPECT_EQ(read(kSomeServer, "").value().default_namespace, "annex");
  surroundings.pod_namespace.clear();
  EXPECT_EQ(read(kSomeServer, "").value().default_namespace, "shop");

  const std::string named = folder.write("named", R"(
current-context: here
contexts: [{name: here, context: {cluster: c, namespace: default}}]
clusters: [{name: c, cluster: {server: 'https://api.test'}}])");
  EXPECT_EQ(locate({.kubeconfig = named}, surroundings).value().default_namespace, "default");
  folder.write("account/namespace", "\n");
  EXPECT_EQ(read(kSomeServer, "").value().default_namespace, "default");
}

TEST_F(Locating, AMisspeltContextGetsASuggestion) {
  const Diagnostic error = read(kSomeServer, "", {.context = "hera"}).error();
  EXPECT_EQ(error.message, "the kubeconfig has no context \"hera\"");
  EXPECT_THAT(error.help, HasSubstr("here"));
}

TEST_F(Locating, FaultsAreNamedWithTheirFile) {
  struct Case {
    std::string_view cluster, user, says;
  };
  const std::vector<Case> cases{
      {"", "", "cluster \"c\" has no server"},
      {"server: 'ftp://api.test'", "", "not an http or https URL"},
      {"server: x, certificate-authority: a, certificate-authority-data: YQ==", "", "has both"},
      {"server: x, certificate-authority: a, insecure-skip-tls-verify: true", "", "insecure-skip-tls-verify"},
      {"server: x, certificate-authority-data: '*'", "", "not base64"},
      {"server: x, proxy-url: 'ftp://proxy.test'", "", "proxy-url"},
      {kSomeServer, "client-certificate: a", "no client-key"},
      {kSomeServer, "token: a, username: b", "both a token and a username"},
      {kSomeServer, "exec: {apiVersion: client.authentication.k8s.io/v1}", "no command"},
      {kSomeServer, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1alpha1}", "v1alpha1"},
      {kSomeServer, "exec: {command: a, apiVersion: client.authentication.k8s.io/v1, args: [1]}", "not text"},
      {kSomeServer, "auth-provider: {name: gcp}", "auth-provider \"gcp\""},
  };
  for (const auto& [cluster, user, says] : cases) {
    const auto target = read(cluster, user);
    ASSERT_FALSE(target) << says;
    EXPECT_THAT(target.error().message, HasSubstr(std::string{says}));
    EXPECT_EQ(target.error().where.file, folder / "config");
  }
  EXPECT_THAT(read(kSomeServer, "auth-provider: {name: azure}").error().help, HasSubstr("kubelogin"));
}

TEST_F(Locating, APluginIsFoundBesideItsFileAndYieldsToOwnCredentials) {
  const std::string exec = "exec: {apiVersion: client.authentication.k8s.io/v1beta1, env: null, command: ";
  EXPECT_EQ(read(kSomeServer, exec + "bin/login}").value().user.plugin.value().command, folder / "bin/login");
  EXPECT_EQ(read(kSomeServer, exec + "aws}").value().user.plugin.value().command, "aws");
  EXPECT_FALSE(read(kSomeServer, exec + "aws}, token: a").value().user.plugin);
}

TEST_F(Locating, APlainServerGetsNoCredentialsButImpersonationHolds) {
  const Target target = read("server: 'localhost:8001'", "token: secret, as: ada").value();
  EXPECT_EQ(target.server.url.text(), "http://localhost:8001");
  EXPECT_TRUE(target.user.token.empty());
  EXPECT_EQ(target.as.user, "ada");
}

TEST_F(Locating, ImpersonationFlagsOverrideTheFile) {
  const Target target =
      read(kSomeServer, "as: ada, as-uid: '7', as-groups: [a]", {.as_groups = {"b"}}).value();
  EXPECT_EQ(target.as.user, "ada");
  EXPECT_EQ(target.as.uid, "7");
  EXPECT_THAT(target.as.groups, ElementsAre("b"));
  EXPECT_EQ(read(kSomeServer, "", {.as_groups = {"b"}}).error().code, "invalid-impersonation");
}

TEST_F(Locating, AProxyUrlOverridesTheVariables) {
  surroundings.proxies.https = "http://general.test";
  EXPECT_EQ(read(kSomeServer, "").value().server.proxy, "http://general.test");
  surroundings.proxies.exceptions = "*";
  EXPECT_EQ(read("server: 'https://api.test', proxy-url: 'socks5://own.test'", "").value().server.proxy,
            "socks5://own.test");
}

}  // namespace
}  // namespace keelson::kube
