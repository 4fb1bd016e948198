#include "kube/locate.hpp"

#include <system_error>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "kube/kubeconfig.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::kube {
namespace {

std::vector<std::string> candidate_paths(const Connection& connection, const Surroundings& surroundings) {
  if (!connection.kubeconfig.empty()) return {connection.kubeconfig};
  std::vector<std::string> paths;
  for (const std::string_view path : split(surroundings.kubeconfig_list, ':')) {
    if (!path.empty()) paths.emplace_back(path);
  }
  if (surroundings.kubeconfig_list.empty() && !surroundings.home.empty()) {
    paths.push_back(surroundings.home / ".kube/config");
  }
  return paths;
}

Result<Kubeconfig> read_kubeconfig(const std::string& path) {
  const auto text = os::read_file(path);
  if (!text) return text.error();
  auto content = parse_yaml(*text, path);
  if (!content) return content.error();
  const std::string_view kind = text_at(*content, "kind");
  if ((!content->is_object() && !content->is_null()) || (!kind.empty() && kind != "Config")) {
    return Diagnostic{.code = "invalid-kubeconfig", .message = format("{} is not a kubeconfig", path)};
  }
  std::error_code ignored;
  return Kubeconfig{.path = std::filesystem::absolute(path, ignored), .content = std::move(*content)};
}

// A file that cannot even be looked at is not missing: reading it says what is wrong.
bool is_missing(const os::Path& path) {
  std::error_code error;
  return !std::filesystem::exists(path, error) && !error;
}

bool is_in_a_pod(const Surroundings& surroundings) {
  return !surroundings.service_host.empty() && !surroundings.service_port.empty() &&
         !is_missing(surroundings.account_folder / "token");
}

// As in client-go, a Pod's own namespace also stands in for that of a context which names none.
std::string implied_namespace(const Surroundings& surroundings) {
  if (!is_in_a_pod(surroundings)) return "default";
  if (!surroundings.pod_namespace.empty()) return surroundings.pod_namespace;
  const std::string own{trim(os::read_file(surroundings.account_folder / "namespace").value_or(""))};
  return own.empty() ? "default" : own;
}

Result<Target> own_cluster(const Connection& connection, const Surroundings& surroundings) {
  const auto as = impersonate({}, connection);
  if (!as) return as.error();
  const std::string& host = surroundings.service_host;
  const os::Path& folder = surroundings.account_folder;
  Target target{.server = {.url = {.scheme = "https",
                                   .host = contains(host, ":") ? format("[{}]", host) : host,
                                   .port = surroundings.service_port},
                           .authority = {.file = folder / "ca.crt"}},
                .user = {.token = {.file = folder / "token"}},
                .as = *as};
  target.default_namespace = implied_namespace(surroundings);
  return target;
}

Diagnostic no_cluster(const std::vector<std::string>& paths, bool any_exists) {
  if (any_exists) {
    return {.code = "no-cluster",
            .message = format("no cluster is chosen: there is no current-context in {}", some_of(paths)),
            .help = "pass --context, or run `kubectl config use-context`"};
  }
  return {.code = "no-cluster",
          .message = "no cluster is configured: there is no kubeconfig" +
                     (paths.empty() ? "" : " at " + some_of(paths)),
          .help = "pass --kubeconfig or set KUBECONFIG; `keelson sandbox` starts a throwaway cluster"};
}

Result<Target> pick_target(const Connection& connection, const Surroundings& surroundings) {
  const bool is_explicit = !connection.kubeconfig.empty();
  const auto paths = candidate_paths(connection, surroundings);
  std::vector<Kubeconfig> files;
  for (const std::string& path : paths) {
    if (!is_explicit && is_missing(path)) continue;
    auto file = read_kubeconfig(path);
    if (!file) return file.error();
    files.push_back(std::move(*file));
  }
  if (names_a_context(files, connection))
    return choose_target(files, connection, implied_namespace(surroundings));
  // Whoever names a file means a cluster in it, not the one that this happens to run on.
  if (!is_explicit && is_in_a_pod(surroundings)) return own_cluster(connection, surroundings);
  return no_cluster(paths, !files.empty());
}

}  // namespace

Surroundings Surroundings::from_environment() {
  return {.kubeconfig_list = os::environment("KUBECONFIG").value_or(""),
          .home = os::environment("HOME").value_or(""),
          .service_host = os::environment("KUBERNETES_SERVICE_HOST").value_or(""),
          .service_port = os::environment("KUBERNETES_SERVICE_PORT").value_or(""),
          .proxies = os::ProxyVariables::from_environment(),
          .pod_namespace = os::environment("POD_NAMESPACE").value_or("")};
}

Result<Target> locate(const Connection& connection, const Surroundings& surroundings) {
  auto target = pick_target(connection, surroundings);
  if (target && target->server.proxy.empty()) {
    target->server.proxy = os::proxy_for(target->server.url, surroundings.proxies);
  }
  return target;
}

}  // namespace keelson::kube
