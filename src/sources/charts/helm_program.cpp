#include "sources/charts/helm_program.hpp"

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "base/encoding.hpp"
#include "base/json.hpp"
#include "base/scope_exit.hpp"
#include "base/text.hpp"
#include "os/login.hpp"
#include "sources/charts/value_mask.hpp"
#include "sources/files.hpp"
#include "sources/renderer.hpp"

namespace keelson::sources {
namespace {

constexpr int kLikelyHelm = 4;

constexpr std::string_view kGetHelm =
    "install Helm 3.13 or later: see https://helm.sh/docs/intro/install/, or take conda-forge's "
    "`kubernetes-helm`";

// The user's settings for repositories and registries hold. Those that lead to a cluster do not.
os::Command helm_command(std::vector<std::string> arguments, const os::Path& folder) {
  os::Command command{"helm", std::move(arguments)};
  command.environment = {{"KUBECONFIG", folder / "kubeconfig"},
                         {"KUBECACHEDIR", "/dev/null"},  // Writing a cache costs time, and nobody reads it.
                         {"HELM_DRIVER", "secret"},
                         {"HELM_DEBUG", "false"},
                         {"HELM_BURST_LIMIT", "10000"}};
  for (const char* name :
       {"APISERVER", "ASGROUPS", "ASUSER", "CAFILE", "CONTEXT", "TLS_SERVER_NAME", "TOKEN"}) {
    command.environment[format("HELM_KUBE{}", name)] = "";
  }
  // It lives for a moment, and by default spends a fifth of that on collecting garbage.
  if (!os::environment("GOGC")) command.environment["GOGC"] = "400";
  return command;
}

// helm takes no credentials in an oci:// address, so they go into a file as `helm registry login` writes it.
Result<std::vector<std::string>> chart_arguments(const std::string& location, const os::Path& folder) {
  const auto login = location.starts_with("oci://") ? os::login_of(location) : std::nullopt;
  if (!login) return std::vector<std::string>{"--", location};
  const std::string address = shown_name(location);
  JsonObject registries;
  registries[between(address, "://", "/").value_or("")] = JsonObject{{"auth", base64_encode(*login)}};
  const os::Path file = folder / "registries.json";
  const auto written = os::write_file(file, to_json(JsonObject{{"auths", std::move(registries)}}));
  if (!written) return written.error();
  return std::vector<std::string>{"--registry-config=" + file.string(), "--", address};
}

Diagnostic not_fetched(const Source& source, const os::Exit& exit) {
  const std::string shown = shown_name(source.location);
  const std::string& repo = source.chart.repo;
  std::string said = replace_all(replace_all(exit.err, source.location, shown), repo, shown_name(repo));
  // Of an oci:// address that does not parse, helm quotes this part alone.
  const std::string_view authority = between(source.location, "://", "/").value_or("");
  said = without_url_credentials(replace_all(said, authority.substr(0, authority.rfind('@') + 1), ""));
  Diagnostic error{.code = "chart-not-fetched",
                   .message = format("cannot fetch the chart {}", shown),
                   .notes = error_lines(said)};
  if (contains(said, "HTTP response to HTTPS client")) {
    error.help = "if the registry has no TLS, pass --plain-http, or set `plainHttp` in a stack";
  } else if (repo.empty() && !contains(source.location, "://")) {
    error.notes.emplace_back("there is no file or folder of that name, so it was taken as REPO/NAME");
    error.help = "check the path, or `helm repo add` and `helm repo update` the repository";
  }
  return error;
}

}  // namespace

Result<int> Helm::ask_version() {
  const auto folder = os::TemporaryFolder::create("keelson-helm");
  if (!folder) return folder.error();
  const auto exit = run_renderer(runtime_, helm_command({"version", "--short"}, folder->path()));
  if (!exit) return exit.error();
  const auto major = parse_integer(between(exit->out, "v", ".").value_or("")).value_or(0);
  const auto minor = parse_integer(between(exit->out, ".", ".").value_or("")).value_or(0);
  if (exit->succeeded() && (major > 3 || (major == 3 && minor >= 13))) return static_cast<int>(major);
  return Diagnostic{.code = "helm-failed",
                    .message = "the helm on the PATH is too old, or does not work",
                    .notes = error_lines(exit->out + exit->err),
                    .help = std::string{kGetHelm}};
}

Result<int> Helm::major_version(const std::string& chart) {
  if (!is_asked_) {
    if (!os::find_program("helm")) {
      return Diagnostic{.code = "program-not-found",
                        .message = format("the chart \"{}\" needs helm, which is not on the PATH", chart),
                        .help = std::string{kGetHelm}};
    }
    is_asked_ = true;
    const ScopeExit tell_others{[this] { answered_.set(); }};
    major_ = ask_version();
  }
  answered_.wait();
  return major_;
}

// Asking takes as long as rendering a small chart, so the first work starts meanwhile, on a guess.
Result<> Helm::with_major_version(const std::string& chart, const std::function<void(int)>& work) {
  if (!is_asked_) {
    TaskGroup guess{runtime_.loop()};
    guess.spawn([&] { work(kLikelyHelm); });
    if (major_version(chart) == kLikelyHelm) {
      guess.join();
      return {};
    }
  }
  const auto major = major_version(chart);
  if (!major) return major.error();
  work(*major);
  return {};
}

Result<os::Exit> Helm::run_unchecked(std::vector<std::string> arguments, const os::Path& folder) {
  return run_renderer(runtime_, helm_command(std::move(arguments), folder));
}

Result<os::Exit> Helm::run(const std::string& chart, std::vector<std::string> arguments,
                           const os::Path& folder) {
  if (const auto major = major_version(chart); !major) return major.error();
  return run_unchecked(std::move(arguments), folder);
}

Result<std::string> Helm::pull(const Source& source) {
  const auto folder = os::TemporaryFolder::create("keelson-pull");
  if (!folder) return folder.error();
  const os::Path destination = folder->path() / "pulled";
  std::error_code ignored;
  std::filesystem::create_directory(destination, ignored);
  const ChartOptions& options = source.chart;
  std::vector<std::string> arguments{"pull", "--destination=" + destination.string()};
  if (!options.version.empty()) arguments.push_back("--version=" + options.version);
  if (!options.repo.empty()) arguments.push_back("--repo=" + options.repo);
  if (options.plain_http) arguments.emplace_back("--plain-http");
  const auto chart = chart_arguments(source.location, folder->path());
  if (!chart) return chart.error();
  arguments.insert(arguments.end(), chart->begin(), chart->end());
  const auto exit = run(shown_name(source.location), std::move(arguments), folder->path());
  if (!exit) return exit.error();
  const std::filesystem::directory_iterator archive{destination, ignored};
  if (!exit->succeeded() || archive == std::filesystem::directory_iterator{})
    return not_fetched(source, *exit);
  return os::read_file(archive->path(), kLargestInput);
}

}  // namespace keelson::sources
