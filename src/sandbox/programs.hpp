#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "os/files.hpp"
#include "os/runtime.hpp"

namespace keelson::sandbox {

inline constexpr std::string_view kDefaultKubeVersion = "1.34";

struct Programs {
  os::Path etcd, api_server, controller_manager;
  std::optional<os::Path> kubectl;
  std::string version;  // "1.34.3"
};

// Where programs may come from.
struct ProgramSources {
  std::string folder;       // If set, nothing else is tried.
  std::string search_path;  // Searched for the programs, and for a conda client to install them.
  os::Path cache;
  std::string kubernetes_releases, etcd_releases;  // URLs.

  static ProgramSources from_environment();
};

// A release that the sandbox can run: "1.34" or "1.34.3", from that with or without a leading "v".
Result<std::string> parse_release(std::string_view text);

// Told of what will take a while.
using Progress = std::function<void(const std::string&)>;

// Finds the programs, installing them in the cache if need be. With no version, any that the user has put in
// place will do, and otherwise the default is installed.
Result<Programs> provide_programs(os::Runtime& runtime, const ProgramSources& sources,
                                  std::string_view version, const Progress& progress);

}  // namespace keelson::sandbox
