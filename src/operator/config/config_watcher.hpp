#pragma once

#include <functional>

#include "operator/context.hpp"
#include "operator/steps/work.hpp"

namespace keelson::modules {

// Follows the modules folder and the ConfigMap, and keeps the last good state of each. A standby does this
// too, so it can take over though the ConfigMap has gone bad meanwhile.
class ConfigWatcher {
 public:
  explicit ConfigWatcher(Context context);

  const Desired& current() const { return desired_; }

  // Called after each change. It must not wait.
  std::function<void()> on_change;

  // Writes a hook's patch into the ConfigMap.
  Result<> save(const Module& module, const Patch& patch);

 private:
  void follow_folder();
  void follow_config_map();
  void take_layout(Result<Layout> layout);
  void take_config_map(const Json& object);
  void validate_config();
  void set_problem(std::optional<Diagnostic>& slot, std::optional<Diagnostic> problem,
                   std::string_view reason);
  cluster::Target target() const;

  Context context_;
  Desired desired_;
  std::optional<Json> data_;              // Of the ConfigMap as last seen; null if there is no ConfigMap.
  std::map<std::string, Json> by_hooks_;  // Sections on their way into the ConfigMap.
  long long seen_version_ = 0;
  long long saved_version_ = 0;  // What the watch shows before this is out of date.
  TaskGroup tasks_;
};

}  // namespace keelson::modules
