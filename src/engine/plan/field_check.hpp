#pragma once

#include <optional>
#include <set>
#include <vector>

#include "cluster/api.hpp"
#include "engine/plan/apply_state.hpp"
#include "schema/built_in.hpp"
#include "schema/validate.hpp"

namespace keelson::engine {

// Finds unknown and mistyped fields, and numbers beyond their format, before the first write. Unless the
// policy is strict, the unknown ones are noted in the objects' plans, to be left out.
class FieldCheck {
 public:
  FieldCheck(cluster::Api& api, ApplyPlan& plan) : api_(api), plan_(plan) {}

  // What can be asked while the cluster is still being read: built-in kinds whose manifests have changed.
  Diagnostics check_changed(const Inventory& inventory);

  // Once it is decided what is written.
  Diagnostics check_rest(const ApplyState& state);

 private:
  using Ids = std::vector<graph::ObjectId>;

  Diagnostics ask_server(const Ids& ids);
  std::optional<cluster::Error> mismatch_of(graph::ObjectId id, Json body);
  Diagnostics examine(graph::ObjectId id);
  Diagnostics allow(graph::ObjectId id, const std::set<std::string>& fields);
  Diagnostics compare_with_schema(graph::ObjectId id, const schema::Validator& validator);
  Diagnostics check_ranges(graph::ObjectId id, const Json* new_crd);

  cluster::Api& api_;
  ApplyPlan& plan_;
  std::set<std::string> checked_;               // By hash, as choosing hooks renumbers the objects.
  std::set<std::size_t> shapes_;                // Those that the server has taken.
  std::optional<schema::KubeVersion> release_;  // Asked for only if it matters.
};

}  // namespace keelson::engine
