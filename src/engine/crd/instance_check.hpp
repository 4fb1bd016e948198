#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/crd/upgrade_check.hpp"
#include "schema/compare/upgrade_plan.hpp"
#include "schema/validate.hpp"

namespace keelson::engine {

// A number of instances, and the names of the first few.
struct InstanceCount {
  std::size_t count = 0;
  std::vector<std::string> examples;

  void add(const ObjectKey& key);
};

// One way in which instances would suffer.
struct Harm {
  std::string path;     // As the schema knows it: "spec.rules[].name".
  std::string problem;  // Why the new schema rejects it; empty if the field would be lost.
  auto operator<=>(const Harm&) const = default;
};

struct Impact {
  std::size_t examined = 0;
  std::map<Harm, InstanceCount> harms;

  // An instance that this run sets out to prune, and what it suffers if it must stay after all.
  struct Leaving {
    ObjectKey key;
    std::set<Harm> harms;
  };
  std::map<std::string, Leaving> leaving;  // By UID.

  void add(const ObjectKey& key, const std::set<Harm>& suffered);
};

safety::Permissions pruning_permissions(const CrdPolicy& policy);

// Tries live instances, one at a time, against the schema that a transition brings them under.
class InstanceCheck {
 public:
  InstanceCheck(const Json& live_crd, const Json& next_crd, const schema::VersionTransition& transition,
                const Objects& bundle, const CrdPolicy& policy, schema::KubeVersion release);

  // Leaves out what was wrong already, and what this run itself gives up or mends.
  void examine(const Json& instance, Impact& impact) const;

 private:
  std::set<Harm> harms_to(const Json& instance, bool is_pruned) const;
  bool is_mere_default(const Json& instance, const schema::InstancePath& path) const;
  bool is_ours_to_change(const Json& instance, const schema::InstancePath& path, bool is_pruned) const;

  schema::Validator before_, after_;
  bool validated_;
  bool converts_;
  const CrdPolicy& policy_;
  std::map<ObjectKey, std::set<std::string>> flaws_in_bundle_;  // Paths that the new manifests get wrong.
};

}  // namespace keelson::engine
