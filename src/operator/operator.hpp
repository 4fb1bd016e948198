#pragma once

#include <string>
#include <vector>

#include "keelson/connection.hpp"
#include "operator/status/address.hpp"
#include "os/files.hpp"
#include "report/console.hpp"

namespace keelson::modules {

struct Options {
  Connection connection;
  std::string ns;  // Empty for the context's.
  std::string config_map = "addon-operator";
  std::vector<os::Path> modules;  // Absolute, as is the next.
  os::Path global_hooks;          // Empty for none.
  Address listen;
  Duration hook_timeout = 5min;
  Duration timeout = 10min;  // For one operation of the engine.
};

// Runs until the calling task is cancelled. It returns only if it cannot start, and has logged why.
void operate(os::Runtime& runtime, Options options, const report::Stream& log);

}  // namespace keelson::modules
