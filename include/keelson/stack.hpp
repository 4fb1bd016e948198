#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "keelson/diagnostic.hpp"
#include "keelson/inputs.hpp"

namespace keelson {

// The file that commands read when they are given no input.
inline constexpr std::string_view kStackFile = "keelson.yaml";

// Several sources under one app name. docs/stacks.md describes the file.
struct Stack {
  std::string name;
  std::string ns;               // Empty if the file leaves it to the run.
  std::vector<Source> sources;  // Those that are enabled.

  std::vector<std::string> environments;  // All that the file has, in its order.
  std::string environment;                // The one whose settings are in effect here, if any.
  std::string context, cluster_id;        // For the Connection. Empty if the file sets none.
  std::string lock_file;                  // The keelson.lock beside it, whether or not that exists.
  std::vector<std::string> disabled;      // The components with `enabled: false`.
  std::optional<int> max_prune;           // For the ApplyOptions.
};

// `path` is the file or its folder. The sources' paths come out relative to the working directory.
// Every environment is checked, but none is in effect.
Result<Stack, Diagnostics> read_stack(const std::string& path);

// With that environment in effect. It must be empty if, and only if, the stack has no environments.
Result<Stack, Diagnostics> read_stack(const std::string& path, const std::string& environment);

// Adds its sources, environment and lock file. A disabled component becomes a source with only a name, which
// gives no objects. The app's name and namespace, `max_prune` and the Connection are for the caller to set.
void add_stack(Inputs& inputs, const Stack& stack);

}  // namespace keelson
