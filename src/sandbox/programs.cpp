#include "sandbox/programs.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "os/process.hpp"
#include "sandbox/pod_status.hpp"
#include "sandbox/releases.hpp"

namespace keelson::sandbox {
namespace {

constexpr int kOldestMinor = 25;

Diagnostic programs_missing(std::string message, std::vector<std::string> notes = {}) {
  return {
      .code = "sandbox-programs-missing",
      .message = std::move(message),
      .notes = std::move(notes),
      .help =
          "set KEELSON_SANDBOX_BIN to a folder that holds etcd, kube-apiserver and kube-controller-manager"};
}

bool satisfies(const Programs& programs, std::string_view wanted) {
  return wanted.empty() || (programs.version + ".").starts_with(format("{}.", wanted));
}

std::optional<Programs> programs_in(os::Runtime& runtime, const std::string& search_path) {
  const auto find = [&](std::string_view name) -> std::optional<os::Path> {
    const auto path = search_path.empty() ? std::nullopt : os::find_program(name, search_path);
    return path ? std::optional{absolute(*path)} : std::nullopt;
  };
  const auto etcd = find("etcd");
  const auto api_server = find("kube-apiserver");
  const auto controller_manager = find("kube-controller-manager");
  if (!etcd || !api_server || !controller_manager) return std::nullopt;
  const auto said = os::run(runtime, {.program = *api_server, .arguments = {"--version"}});
  const auto version = said ? between(said->out, "Kubernetes v", "\n") : std::nullopt;
  if (!version) return std::nullopt;
  return Programs{*etcd, *api_server, *controller_manager, find("kubectl"),
                  std::string{version->substr(0, version->find_first_of("-+"))}};
}

Result<Programs> programs_chosen_by_user(os::Runtime& runtime, const std::string& folder,
                                         std::string_view version) {
  const auto programs = programs_in(runtime, folder);
  if (!programs)
    return programs_missing(format("KEELSON_SANDBOX_BIN is {}, which lacks a working control plane", folder));
  if (satisfies(*programs, version)) return *programs;
  return Diagnostic{
      .code = "sandbox-programs-missing",
      .message = format("KEELSON_SANDBOX_BIN holds Kubernetes {}, not {}", programs->version, version),
      .help = "unset it, and keelson installs that version"};
}

std::optional<os::Path> find_conda(const std::string& search_path) {
  for (const char* name : {"micromamba", "mamba", "conda"}) {
    if (auto path = os::find_program(name, search_path)) return path;
  }
  return std::nullopt;
}

Result<> install_with_conda(os::Runtime& runtime, const os::Path& conda, const std::string& version,
                            const os::Path& prefix) {
  const auto exit = os::run(
      runtime,
      {.program = conda,
       .arguments = {"create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel",
                     "conda-forge", "kubernetes-server=" + version, "kubernetes-client=" + version, "etcd"},
       .die_with_parent = true});
  if (!exit) return exit.error();
  if (exit->succeeded()) return {};
  return programs_missing(
      format("{} {}: {}", conda.filename().string(), to_string(*exit), trim(tail_of(exit->err, 4))));
}

// The folder appears whole or not at all, so that several runs can install at once.
Result<> install(os::Runtime& runtime, const ProgramSources& sources, const std::string& version,
                 const Progress& progress) {
  std::error_code error;
  create_directories(sources.cache, error);
  const auto scratch = os::TemporaryFolder::create(".installing", sources.cache);
  if (!scratch) return scratch.error();
  std::vector<std::string> failures;
  const auto keep = [&](const os::Path& prefix, const Result<>& installed) {
    if (installed) {
      rename(prefix, sources.cache / version, error);  // It fails if another run was faster.
    } else {
      failures.push_back(installed.error().message);
    }
    return installed.has_value();
  };

  if (const auto conda = find_conda(sources.search_path)) {
    progress(format("installing Kubernetes {} in {} with {}", version, sources.cache.string(),
                    conda->filename().string()));
    const os::Path prefix = scratch->path() / "conda";
    if (keep(prefix, install_with_conda(runtime, *conda, version, prefix))) return {};
  }
  progress(format("downloading Kubernetes {} and etcd to {}", version, sources.cache.string()));
  const os::Path prefix = scratch->path() / "releases";
  if (keep(prefix, download_releases(runtime, sources, version, prefix / "bin"))) return {};
  return programs_missing(format("cannot install Kubernetes {} for the sandbox", version), failures);
}

}  // namespace

ProgramSources ProgramSources::from_environment() {
  const os::Path home = os::environment("HOME").value_or(".");
  const os::Path caches = os::environment("XDG_CACHE_HOME").value_or(home / ".cache");
  const auto mirror = os::environment("KEELSON_SANDBOX_MIRROR");
  return {.folder = os::environment("KEELSON_SANDBOX_BIN").value_or(""),
          .search_path = os::environment("PATH").value_or(""),
          .cache = caches / "keelson/sandbox",
          .kubernetes_releases = mirror ? *mirror + "/kubernetes" : "https://dl.k8s.io/release",
          .etcd_releases = mirror ? *mirror + "/etcd" : "https://github.com/etcd-io/etcd/releases/download"};
}

Result<std::string> parse_release(std::string_view text) {
  const std::string_view version = text.substr(text.starts_with('v') ? 1 : 0);
  const auto parts = split(version, '.');
  const auto is_number = [](std::string_view part) {
    return !part.empty() && part.size() < 4 && part.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (parts.size() < 2 || parts.size() > 3 || parts[0] != "1" || version.ends_with('.') ||
      !std::all_of(parts.begin(), parts.end(), is_number)) {
    return Diagnostic{.code = "bad-kube-version",
                      .message = format("\"{}\" is not a Kubernetes version", text),
                      .help = format("give one such as {}", kDefaultKubeVersion)};
  }
  if (parse_integer(parts[1]) < kOldestMinor) {
    return Diagnostic{
        .code = "bad-kube-version",
        .message = format("the sandbox needs Kubernetes 1.{} or later, not {}", kOldestMinor, version)};
  }
  return std::string{version};
}

Result<Programs> provide_programs(os::Runtime& runtime, const ProgramSources& sources,
                                  std::string_view version, const Progress& progress) {
  const auto wanted = parse_release(version.empty() ? kDefaultKubeVersion : version);
  if (!wanted) return wanted.error();
  const std::string demanded = version.empty() ? "" : *wanted;
  if (!sources.folder.empty()) return programs_chosen_by_user(runtime, sources.folder, demanded);
  if (auto found = programs_in(runtime, sources.search_path); found && satisfies(*found, demanded))
    return *found;

  const os::Path cached = sources.cache / *wanted;
  if (auto found = programs_in(runtime, cached / "bin")) return *found;
  if (auto installed = install(runtime, sources, *wanted, progress); !installed) return installed.error();
  if (auto found = programs_in(runtime, cached / "bin")) return *found;
  Diagnostic broken = programs_missing(format("the programs in {} do not run", cached.string()));
  broken.help = "remove that folder, and keelson installs them again";
  return broken;
}

}  // namespace keelson::sandbox
