#include "sandbox/configuration.hpp"

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::sandbox {
namespace {

Json list_of_one(JsonObject item) { return JsonArray(1, std::move(item)); }

std::string csv_field(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string token_file(const ControlPlaneConfig& config) {
  std::string lines;
  for (const User& user : config.users) {
    lines += format("{0},{1},{1}", config.tokens.at(user.name), csv_field(user.name));
    if (!user.groups.empty()) lines += "," + csv_field(join(user.groups, ","));
    lines += '\n';
  }
  return lines;
}

std::string egress_configuration() {
  Json connection;
  make_at(connection, "proxyProtocol") = "HTTPConnect";
  make_at(connection, "transport.uds.udsName") = kEgressSocket;
  JsonArray selections;
  for (const char* traffic : {"cluster", "controlplane"}) {
    selections.push_back(JsonObject{{"name", traffic}, {"connection", connection}});
  }
  return to_json(JsonObject{{"apiVersion", "apiserver.k8s.io/v1beta1"},
                            {"kind", "EgressSelectorConfiguration"},
                            {"egressSelections", std::move(selections)}});
}

std::string audit_policy() {
  JsonArray rules;
  rules.push_back(
      JsonObject{{"level", "None"}, {"users", to_array({std::string{kInternalUser}, "system:apiserver"})}});
  rules.push_back(JsonObject{{"level", "Metadata"}});
  return to_json(
      JsonObject{{"apiVersion", "audit.k8s.io/v1"}, {"kind", "Policy"}, {"rules", std::move(rules)}});
}

}  // namespace

std::string loopback_url(std::string_view scheme, int port) {
  return format("{}://127.0.0.1:{}", scheme, port);
}

std::string kubeconfig_name(std::string_view user) { return percent_encode(user) + ".kubeconfig"; }

std::string kubeconfig_text(std::string_view server, const KeyPair& authority, std::string_view user,
                            const Json& credentials) {
  const std::string_view name = "keelson-sandbox";
  const JsonObject cluster{{"server", server},
                           {"certificate-authority-data", base64_encode(authority.certificate)}};
  // In a Pod, such as a CI job's, a context without a namespace would mean the Pod's.
  const JsonObject context{{"cluster", name}, {"user", user}, {"namespace", "default"}};
  return to_pretty_json(JsonObject{{"apiVersion", "v1"},
                                   {"kind", "Config"},
                                   {"current-context", name},
                                   {"clusters", list_of_one({{"name", name}, {"cluster", cluster}})},
                                   {"users", list_of_one({{"name", user}, {"user", credentials}})},
                                   {"contexts", list_of_one({{"name", name}, {"context", context}})}});
}

std::map<std::string, std::string> configuration_files(const ControlPlaneConfig& config) {
  const KeyPair server =
      issue_certificate(config.authority, {.name = "kube-apiserver", .hosts = {"127.0.0.1", "localhost"}});
  const Json credentials = JsonObject{{"token", config.tokens.at(std::string{kInternalUser})}};
  return {
      {"ca.crt", config.authority.certificate},
      {"ca.key", config.authority.key},
      {"server.crt", server.certificate},
      {"server.key", server.key},
      {"accounts.key", make_authority("service accounts").key},
      {"tokens.csv", token_file(config)},
      {"egress.json", egress_configuration()},
      {"audit-policy.json", audit_policy()},
      {kubeconfig_name(kInternalUser),
       kubeconfig_text(loopback_url("https", config.api_port), config.authority, kInternalUser, credentials)},
  };
}

std::vector<std::string> etcd_arguments(const ControlPlaneConfig& config) {
  const std::string clients = loopback_url("http", config.etcd_port);
  const std::string peers = loopback_url("http", config.etcd_peer_port);
  return {"--name=sandbox", "--data-dir=etcd", "--listen-client-urls=" + clients,
          "--advertise-client-urls=" + clients, "--listen-peer-urls=" + peers,
          "--initial-advertise-peer-urls=" + peers, "--initial-cluster=sandbox=" + peers,
          // Even a lone member waits for an election.
          "--heartbeat-interval=20", "--election-timeout=100"};
}

std::vector<std::string> api_server_arguments(const ControlPlaneConfig& config) {
  std::vector<std::string> arguments{
      "--etcd-servers=" + loopback_url("http", config.etcd_port),
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      format("--secure-port={}", config.api_port),
      "--tls-cert-file=server.crt",
      "--tls-private-key-file=server.key",
      "--client-ca-file=ca.crt",
      "--token-auth-file=tokens.csv",
      "--authorization-mode=RBAC",
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      "--service-account-issuer=https://kubernetes.default.svc",
      "--service-cluster-ip-range=10.96.0.0/16",
      "--egress-selector-config-file=egress.json",
      "--kubelet-preferred-address-types=InternalIP",
      "--endpoint-reconciler-type=none",                    // An endpoint may not be a loopback address.
      "--disable-admission-plugins=TaintNodesByCondition",  // No controller would lift the taint.
      "--allow-privileged",
  };
  if (config.audit) {
    arguments.insert(arguments.end(),
                     {"--audit-policy-file=audit-policy.json", format("--audit-log-path={}", kAuditLog),
                      "--audit-log-maxsize=100000"});
  }
  return arguments;
}

std::vector<std::string> controller_manager_arguments() {
  return {"--kubeconfig=" + kubeconfig_name(kInternalUser),
          "--leader-elect=false",
          "--secure-port=0",
          "--controllers=*,-nodelifecycle",  // The node sends no heartbeats.
          "--kube-api-qps=500",
          "--kube-api-burst=1000",
          "--service-account-private-key-file=accounts.key",
          "--root-ca-file=ca.crt",
          "--cluster-signing-cert-file=ca.crt",
          "--cluster-signing-key-file=ca.key",
          "--flex-volume-plugin-dir=volume-plugins"};  // It would create the default one, under /usr.
}

}  // namespace keelson::sandbox
