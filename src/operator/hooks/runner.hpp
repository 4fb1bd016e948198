#pragma once

#include <memory>
#include <string>
#include <vector>

#include "operator/config/patch.hpp"
#include "operator/context.hpp"
#include "operator/hooks/hook.hpp"
#include "operator/hooks/hook_metrics.hpp"
#include "operator/hooks/object_operations.hpp"

// Running hooks and `enabled` scripts, each under the time limit. What they print goes only to the log.
namespace keelson::modules {

// What a program finds in $VALUES_PATH and $CONFIG_VALUES_PATH.
struct HookInput {
  Json values, config_values;
};

struct HookOutput {
  Patch values, config_values;
  std::vector<ObjectOperation> objects;
  std::vector<MetricOperation> metrics;
};

struct EnabledResult {
  bool enabled = false;
  std::string reason;
};

class HookRunner {
 public:
  virtual ~HookRunner() = default;

  virtual Result<std::vector<Hook>> discover(const Module& module) = 0;
  virtual Result<HookOutput> run(const Module& module, const Hook& hook, std::string contexts,
                                 const HookInput& input) = 0;
  virtual Result<EnabledResult> run_enabled_script(const Module& module, const HookInput& input) = 0;
};

// Runs them as child processes.
std::unique_ptr<HookRunner> make_hook_runner(os::Runtime& runtime, const Options& options, Journal& journal);

}  // namespace keelson::modules
