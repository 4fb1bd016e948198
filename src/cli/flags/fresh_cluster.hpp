#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/time.hpp"
#include "cli/parse/command.hpp"
#include "keelson/offline.hpp"

// What the commands that need no cluster assume of one.
namespace keelson::cli {

struct FreshClusterFlags {
  std::string kube_version;
  AppName app;
  std::vector<std::string> prerequisites;  // Paths, URLs and API groups.

  FreshCluster bare() const { return {.kube_version = kube_version, .app = app}; }
};

// --requires, --kube-version, --name and -n.
Flags fresh_cluster_flags(FreshClusterFlags& flags);

// Also sees that there is an input, and that standard input is read only once.
Result<> validate_offline(const FreshClusterFlags& flags, const Inputs& inputs,
                          const std::string& other_path = {});

// Whether a word given to --requires is an API group, rather than a path.
bool names_api_group(const std::string& word);

// Tells a chart or a kustomization from plain manifests, for a flag that takes any of them.
Inputs inputs_at(const std::string& path, bool recursive);

// An earlier chart is rendered with the same values. Beside --version, `word` may be a version too.
Inputs earlier_release(const Inputs& now, const std::string& word);

// Reads the prerequisites. Their folders are read with all the folders within.
Result<FreshCluster, Diagnostics> load_fresh_cluster(const FreshClusterFlags& flags,
                                                     std::chrono::milliseconds timeout = {},
                                                     std::optional<Instant> started = {});

}  // namespace keelson::cli
