#include "cli/flags/fresh_cluster.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "cli/commands/operation.hpp"
#include "client/state.hpp"
#include "graph/providers.hpp"
#include "schema/built_in.hpp"

namespace keelson::cli {

// What is on disk is a path. So is what looks like one, so that a mistyped file does not pass for a group.
bool names_api_group(const std::string& word) {
  std::error_code ignored;
  const std::filesystem::path path{word};
  return contains(word, ".") && !word.starts_with('.') &&
         word.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-") == std::string::npos &&
         !includes(std::array{".yaml", ".yml", ".json", ".tgz"}, path.extension().string()) &&
         !std::filesystem::exists(path, ignored);
}

namespace {

bool names_input(const std::string& word) {
  std::error_code ignored;
  return word == "-" || contains(word, "/") || std::filesystem::exists(word, ignored);
}

// People write the project's name, as in `--requires cert-manager`.
void suggest_group(const std::string& word, Diagnostics& errors) {
  for (const char* suffix : {".io", ".sh", ".dev", ".org"}) {
    if (contains(word, "/") || !graph::project_providing(word + suffix)) continue;
    errors.back().help = format("give a file or folder, or the API group: --requires {}{}", word, suffix);
  }
}

}  // namespace

Flags fresh_cluster_flags(FreshClusterFlags& flags) {
  return {{.name = "requires",
           .value_name = "PATH|GROUP",
           .help = "What users install first: its manifests, or the API group that it serves; repeatable",
           .target = &flags.prerequisites},
          {.name = "expect-crds",
           .value_name = "GROUP",
           .help = "As --requires",
           .target = &flags.prerequisites,
           .hidden = true},
          {.name = "kube-version",
           .value_name = "VERSION",
           .help = format("The release of Kubernetes to assume, from {} on; without it, {}",
                          schema::oldest_known_version().text(), schema::newest_known_version().text()),
           .target = &flags.kube_version},
          app_flag(flags.app, "The app's name, which a chart takes as its release"),
          {.name = "namespace",
           .letter = 'n',
           .value_name = "NAME",
           .help = "The namespace of objects that name none, which is taken to exist",
           .target = &flags.app.ns}};
}

Result<> validate_offline(const FreshClusterFlags& flags, const Inputs& inputs,
                          const std::string& other_path) {
  if (auto valid = require_input(inputs); !valid) return valid;
  const std::array reads_input{includes(inputs.paths, "-"), includes(flags.prerequisites, "-"),
                               other_path == "-"};
  if (std::ranges::count(reads_input, true) > 1) {
    return misuse("standard input can be read only once", "give a file for all but one");
  }
  const auto version = schema::parse_kube_version(flags.kube_version);
  if (!version) return version.error();
  return validate(flags.app);
}

Inputs inputs_at(const std::string& path, bool recursive) {
  const auto holds = [&](const char* name) {
    std::error_code ignored;
    return std::filesystem::exists(std::filesystem::path{path} / name, ignored);
  };
  if (path.starts_with("oci://") || path.ends_with(".tgz") || holds("Chart.yaml")) return {.charts = {path}};
  if (holds("kustomization.yaml") || holds("kustomization.yml")) return {.kustomizations = {path}};
  return {.paths = {path}, .recursive = recursive};
}

Inputs earlier_release(const Inputs& now, const std::string& word) {
  Inputs earlier = inputs_at(word, now.recursive);
  const bool is_version = !now.chart_options.version.empty() && earlier.charts.empty() && !names_input(word);
  if (is_version) {
    earlier = now;
    earlier.chart_options.version = word;
  } else if (!earlier.charts.empty()) {
    earlier.chart_options = now.chart_options;
    earlier.chart_options.version.clear();
    earlier.chart_options.repo.clear();
  }
  earlier.selector = now.selector;
  return earlier;
}

Result<FreshCluster, Diagnostics> load_fresh_cluster(const FreshClusterFlags& flags,
                                                     std::chrono::milliseconds timeout,
                                                     std::optional<Instant> started) {
  FreshCluster cluster = flags.bare();
  Diagnostics errors;
  for (const std::string& word : flags.prerequisites) {
    if (names_api_group(word)) {
      cluster.required_groups.push_back(word);
    } else if (auto bundle =
                   load_in_time(inputs_at(word, true),
                                {.kube_version = flags.kube_version, .timeout = timeout}, started)) {
      cluster.prerequisites.push_back(std::move(*bundle));
    } else {
      errors.insert(errors.end(), bundle.error().begin(), bundle.error().end());
      suggest_group(word, errors);
    }
  }
  if (!errors.empty()) return errors;
  return cluster;
}

}  // namespace keelson::cli
