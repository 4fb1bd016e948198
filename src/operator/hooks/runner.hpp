#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "operator/config/patch.hpp"
#include "operator/context.hpp"

// Running hooks and `enabled` scripts, each under the time limit. What they print goes only to the log.
namespace keelson::modules {

struct Hook {
  std::string file;                      // Relative to its module's folder.
  std::map<std::string, double> orders;  // By binding.
};

// Reads what a hook prints for `--config`.
Result<Hook> parse_hook(const Module& module, const std::string& file, std::string_view config);

// Those with the binding, in the order in which they run.
std::vector<Hook> hooks_for(std::vector<Hook> hooks, const std::string& binding);

// What a program finds in $VALUES_PATH and $CONFIG_VALUES_PATH.
struct HookInput {
  Json values, config_values;
};

struct HookOutput {
  Patch values, config_values;
};

struct EnabledResult {
  bool enabled = false;
  std::string reason;
};

class HookRunner {
 public:
  virtual ~HookRunner() = default;

  virtual Result<std::vector<Hook>> discover(const Module& module) = 0;
  virtual Result<HookOutput> run(const Module& module, const Hook& hook, const std::string& binding,
                                 const HookInput& input) = 0;
  virtual Result<EnabledResult> run_enabled_script(const Module& module, const HookInput& input) = 0;
};

// Runs them as child processes.
std::unique_ptr<HookRunner> make_hook_runner(os::Runtime& runtime, const Options& options, Journal& journal);

}  // namespace keelson::modules
