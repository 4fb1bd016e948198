#include "kube/kubeconfig.hpp"

#include <array>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::kube {
namespace {

// A named cluster, user or context, and the file that defines it.
struct Entry {
  std::string_view kind;
  std::string_view name;
  const Json& body;
  const os::Path& file;

  std::string text(std::string_view field) const { return string_at(body, field); }
  bool flag(std::string_view field) const { return bool_at(body, field).value_or(false); }

  os::Path resolve(const std::string& path) const {
    return path.empty() ? os::Path{} : file.parent_path() / path;
  }

  Diagnostic invalid(std::string_view fault, std::string help = {}) const {
    return {.code = "invalid-kubeconfig",
            .message = format("the kubeconfig's {} \"{}\" {}", kind, name, fault),
            .where = {file.string()},
            .help = std::move(help)};
  }
};

// `kind` is "cluster", "user" or "context".
Result<Entry> find_entry(const std::vector<Kubeconfig>& files, std::string_view kind, std::string_view name) {
  std::vector<std::string> known;
  for (const Kubeconfig& file : files) {
    for (const Json& item : items_at(file.content, format("{}s", kind))) {
      if (text_at(item, "name") == name) return Entry{kind, name, at(item, kind), file.path};
      known.push_back(string_at(item, "name"));
    }
  }
  Diagnostic missing{.code = "not-in-kubeconfig",
                     .message = format("the kubeconfig has no {} \"{}\"", kind, name)};
  if (const auto likely = closest(name, known)) {
    missing.help = format("it has one named \"{}\"", *likely);
  } else if (!known.empty()) {
    missing.help = format("it has {}", some_of(known, 5));
  }
  return missing;
}

std::string_view context_name(const std::vector<Kubeconfig>& files, const Connection& connection) {
  if (!connection.context.empty()) return connection.context;
  for (const Kubeconfig& file : files) {
    if (const auto name = text_at(file.content, "current-context"); !name.empty()) return name;
  }
  return {};
}

Result<Material> read_material(const Entry& entry, std::string_view field) {
  const std::string path = entry.text(field), encoded = entry.text(format("{}-data", field));
  if (!path.empty() && !encoded.empty()) {
    return entry.invalid(format("has both {0} and {0}-data", field), "remove one of them");
  }
  auto data = base64_decode(encoded);
  if (!data) return entry.invalid(format("has {}-data that is not base64", field));
  return Material{.data = std::move(*data), .file = entry.resolve(path)};
}

Result<Server> read_server(const Entry& cluster) {
  const auto authority = read_material(cluster, "certificate-authority");
  if (!authority) return authority.error();
  Server server{.authority = *authority,
                .skip_verification = cluster.flag("insecure-skip-tls-verify"),
                .tls_name = cluster.text("tls-server-name"),
                .proxy = cluster.text("proxy-url"),
                .disable_compression = cluster.flag("disable-compression")};
  if (server.skip_verification && !authority->empty()) {
    return cluster.invalid("has both a certificate authority and insecure-skip-tls-verify",
                           "remove one of them");
  }

  std::string address = cluster.text("server");
  if (address.empty()) return cluster.invalid("has no server");
  if (!contains(address, "://")) {
    address.insert(0, authority->empty() && !server.skip_verification ? "http://" : "https://");
  }
  const auto url = os::Url::parse(address);
  if (!url || (!url->is_https() && url->scheme != "http")) {
    return cluster.invalid("has a server that is not an http or https URL");
  }
  server.url = *url;
  while (server.url.path.ends_with('/')) server.url.path.pop_back();

  if (!server.proxy.empty()) {
    const auto proxy = os::Url::parse(server.proxy);
    if (!proxy || !includes(std::array{"http", "https", "socks5"}, proxy->scheme)) {
      return cluster.invalid("has a proxy-url that is not an http, https or socks5 URL");
    }
  }
  for (const Json& extension : items_at(cluster.body, "extensions")) {
    if (text_at(extension, "name") == "client.authentication.k8s.io/exec") {
      server.plugin_config = at(extension, "extension");
    }
  }
  return server;
}

Result<Plugin> read_plugin(const Entry& user) {
  Plugin plugin{.api_version = user.text("exec.apiVersion"),
                .command = user.text("exec.command"),
                .install_hint = user.text("exec.installHint"),
                .wants_cluster = user.flag("exec.provideClusterInfo")};
  if (plugin.command.empty()) return user.invalid("has an exec plugin with no command");
  if (contains(plugin.command, "/")) plugin.command = user.resolve(plugin.command);
  if (plugin.api_version != "client.authentication.k8s.io/v1" &&
      plugin.api_version != "client.authentication.k8s.io/v1beta1") {
    return user.invalid(
        format("has an exec plugin with the unsupported apiVersion \"{}\"", plugin.api_version),
        "update your provider's tool, and have it write the kubeconfig again");
  }
  for (const Json& argument : items_at(user.body, "exec.args")) {
    if (!argument.is_string())
      return user.invalid("has an exec argument that is not text", "put it in quotes");
    plugin.arguments.push_back(string_at(argument));
  }
  for (const Json& variable : items_at(user.body, "exec.env")) {
    const Json& value = at(variable, "value");
    if (!value.is_string() && !value.is_null()) {
      return user.invalid("has an exec variable whose value is not text", "put it in quotes");
    }
    plugin.environment[string_at(variable, "name")] = string_at(value);
  }
  if (const std::string mode = user.text("exec.interactiveMode"); mode == "Never") {
    plugin.interaction = Plugin::Interaction::Never;
  } else if (mode == "Always") {
    plugin.interaction = Plugin::Interaction::Always;
  } else if (!mode.empty() && mode != "IfAvailable") {
    return user.invalid("has an interactiveMode that is not Never, IfAvailable or Always");
  }
  return plugin;
}

Diagnostic unsupported_provider(const Entry& user) {
  const std::string provider = user.text("auth-provider.name");
  std::string cure = "replace it with an exec plugin";
  if (provider == "gcp")
    cure = "install gke-gcloud-auth-plugin, then run `gcloud container clusters get-credentials`";
  if (provider == "azure") cure = "install kubelogin, then run `kubelogin convert-kubeconfig`";
  if (provider == "oidc") cure += ", such as `kubectl oidc-login`";
  return {.code = "unsupported-auth-provider",
          .message = format(
              R"(the kubeconfig's user "{}" needs the auth-provider "{}", which exec plugins replaced)",
              user.name, provider),
          .where = {user.file.string()},
          .help = cure};
}

Result<User> read_user(const Entry& entry) {
  if (!at(entry.body, "auth-provider").is_null()) return unsupported_provider(entry);
  const auto certificate = read_material(entry, "client-certificate");
  if (!certificate) return certificate.error();
  const auto key = read_material(entry, "client-key");
  if (!key) return key.error();
  if (!certificate->empty() && key->empty())
    return entry.invalid("has a client certificate but no client-key");

  User user{.token = {.data = entry.text("token"), .file = entry.resolve(entry.text("tokenFile"))},
            .certificate = *certificate,
            .key = *key,
            .name = entry.text("username"),
            .password = entry.text("password")};
  if (!user.token.empty() && !user.name.empty()) {
    return entry.invalid("has both a token and a username", "remove one of them");
  }
  const bool has_own_credentials = !user.token.empty() || !user.name.empty() || !user.certificate.empty();
  if (!has_own_credentials && !at(entry.body, "exec").is_null()) {
    const auto plugin = read_plugin(entry);
    if (!plugin) return plugin.error();
    user.plugin = *plugin;
  }
  return user;
}

Impersonation read_impersonation(const Entry& user) {
  Impersonation as{
      .user = user.text("as"), .uid = user.text("as-uid"), .groups = strings_at(user.body, "as-groups")};
  for (const auto& extra : members_at(user.body, "as-user-extra")) {
    as.extra[std::string{extra.key()}] = strings_at(extra.value());
  }
  return as;
}

}  // namespace

bool names_a_context(const std::vector<Kubeconfig>& files, const Connection& connection) {
  return !context_name(files, connection).empty();
}

Result<Impersonation> impersonate(Impersonation configured, const Connection& connection) {
  if (!connection.as_user.empty()) configured.user = connection.as_user;
  if (!connection.as_uid.empty()) configured.uid = connection.as_uid;
  if (!connection.as_groups.empty()) configured.groups = connection.as_groups;
  const bool has_details = !configured.uid.empty() || !configured.groups.empty() || !configured.extra.empty();
  if (trim(configured.user).empty() && (has_details || !configured.user.empty())) {
    return Diagnostic{.code = "invalid-impersonation",
                      .message = "impersonation needs a user, not only groups or a uid",
                      .help = "name one with --as"};
  }
  return configured;
}

Result<Target> choose_target(const std::vector<Kubeconfig>& files, const Connection& connection,
                             const std::string& implied_namespace) {
  const auto context = find_entry(files, "context", context_name(files, connection));
  if (!context) return context.error();
  const auto cluster = find_entry(files, "cluster", text_at(context->body, "cluster"));
  if (!cluster) return cluster.error();
  const auto server = read_server(*cluster);
  if (!server) return server.error();

  Target target{.server = *server, .context = std::string{context_name(files, connection)}};
  const std::string ns = context->text("namespace");
  target.default_namespace = ns.empty() ? implied_namespace : ns;
  if (const auto name = text_at(context->body, "user"); !name.empty()) {
    const auto entry = find_entry(files, "user", name);
    // Credentials never travel unencrypted, so a plain server, such as `kubectl proxy`, needs no user.
    if (target.server.url.is_https()) {
      const auto user = entry ? read_user(*entry) : entry.error();
      if (!user) return user.error();
      target.user = *user;
    }
    if (entry) target.as = read_impersonation(*entry);
  }
  const auto as = impersonate(target.as, connection);
  if (!as) return as.error();
  target.as = *as;
  return target;
}

}  // namespace keelson::kube
