#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/tasks.hpp"
#include "keelson/inputs.hpp"
#include "os/process.hpp"

namespace keelson::sources {

// The helm on the PATH, for one run. It is looked for, and asked its version, when it is first needed.
class Helm {
 public:
  explicit Helm(os::Runtime& runtime) : runtime_(runtime), answered_(runtime.loop()) {}

  // It finds its kubeconfig, if any, in `folder`. Fails if helm is missing or too old; `chart` is what needs
  // it.
  Result<os::Exit> run(const std::string& chart, std::vector<std::string> arguments, const os::Path& folder);

  // Calls `work` with helm's major version, or fails as `run` does. The work may be cancelled and done again.
  Result<> with_major_version(const std::string& chart, const std::function<void(int)>& work);

  // As `run`, for that work.
  Result<os::Exit> run_unchecked(std::vector<std::string> arguments, const os::Path& folder);

  // The archive of a chart in a repository or a registry.
  Result<std::string> pull(const Source& source);

 private:
  Result<int> major_version(const std::string& chart);
  Result<int> ask_version();

  os::Runtime& runtime_;
  bool is_asked_ = false;
  Latch answered_;
  Result<int> major_ = Diagnostic{.code = "interrupted", .message = "interrupted while starting helm"};
};

}  // namespace keelson::sources
