#include "ops/apply/prune_limits.hpp"

#include <string>
#include <utility>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "ops/apply/pruning.hpp"

namespace keelson::ops {
namespace {

std::set<ObjectKey> keys_to_prune(const Preparation& prepared) {
  if (!prepared.plan.policy.prune) return {};
  return pruning_request(prepared.plan, prepared.state, prepared.record, prepared.provenance).keys;
}

}  // namespace

std::size_t most_pruned(const Preparation& prepared) { return keys_to_prune(prepared).size(); }

Diagnostics check_max_prune(const app::RemovalPlan& removal, int limit) {
  std::vector<std::string> names;
  for (graph::ObjectId id = 0; id < removal.to_delete.size(); ++id) {
    if (removal.reaches[id] == safety::Reach::Listed) names.push_back(to_string(removal.to_delete[id].key));
  }
  // The run may yet read these, and prune them.
  for (const auto& [key, error] : removal.unreadable) names.push_back(to_string(key));
  if (std::ssize(names) <= limit) return {};
  return {{.code = "too-many-prunes",
           .message = format("this run would prune {}, and the limit is {}", count_of(names.size(), "object"),
                             limit),
           .notes = {some_of(names)},
           .help = format("check the input and the app's name; if this is meant, pass --max-prune {}",
                          names.size())}};
}

Diagnostics warn_of_mass_pruning(const Preparation& prepared) {
  const app::Record& record = prepared.record;
  std::vector<std::string> names;
  for (const ObjectKey& key : keys_to_prune(prepared)) {
    const bool stays = is_storage(key) && !prepared.plan.policy.permissions.delete_claims;
    if (!record.retired.contains(key) && !stays) names.push_back(to_string(key));
  }
  const std::size_t members = record.inventory.size() - record.retired.size();
  if (names.size() * 2 <= members) return {};
  return {{.severity = Severity::Warning,
           .code = "pruning-most-of-the-app",
           .message = format("over half of the app has left the bundle, and is to be pruned: {} of {}",
                             names.size(), count_of(members, "object")),
           .notes = {some_of(names)},
           .help = "--max-prune N refuses such a run, and --confirm asks first"}};
}

}  // namespace keelson::ops
