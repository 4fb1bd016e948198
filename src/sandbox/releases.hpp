#pragma once

#include <string>
#include <string_view>

#include "sandbox/programs.hpp"

namespace keelson::sandbox {

inline constexpr std::string_view kEtcdRelease = "3.5.21";

// This machine's, as Go names it: "amd64".
std::string release_architecture();

// Fills `bin` from the releases of Kubernetes and etcd themselves. Each file must match its published
// checksum.
Result<> download_releases(os::Runtime& runtime, const ProgramSources& sources, const std::string& version,
                           const os::Path& bin);

}  // namespace keelson::sandbox
