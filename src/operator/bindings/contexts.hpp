#pragma once

#include <span>
#include <string>
#include <vector>

#include "operator/bindings/queue.hpp"

// The text of $BINDING_CONTEXT_PATH. All pure.
namespace keelson::modules {

// One for each of a hook's `kubernetes` bindings. Those that are missing from the end are empty.
using Snapshots = std::vector<const Snapshot*>;

// For onStartup, beforeHelm and the like.
std::string lifecycle_contexts(const Hook& hook, const Snapshots& snapshots, std::string_view binding);

struct Contexts {
  std::string text;
  std::size_t count = 0;
};

// Each context repeats its snapshots, so it stops after the one that takes the text past `size_limit`.
Contexts binding_contexts(const Hook& hook, const Snapshots& snapshots, std::span<const Trigger> triggers,
                          std::size_t size_limit);

}  // namespace keelson::modules
