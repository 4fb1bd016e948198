#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "schema/built_in.hpp"
#include "schema/instance_path.hpp"

namespace keelson::schema {

struct Violation {
  InstancePath path;
  std::string problem;  // Follows the path: "must be at most 5". It may quote the schema, never the instance.
};

struct Validation {
  Json stored;  // The instance as the server would keep it: pruned, with its defaults.
  std::vector<Violation> violations;
  std::vector<InstancePath> unknown;  // Fields that a write drops, and that make an apply fail.
  std::vector<Violation> mistyped;  // Those violations that fail an apply before any webhook could mend them.
};

// Judges instances by one version's schema, as the server does, but for CEL rules. Keep it for as long as
// there are instances to judge: it compiles each pattern once.
class Validator {
 public:
  // `root` is an openAPIV3Schema, as schema_of() gives it. Later releases check more.
  explicit Validator(Json root, KubeVersion release = oldest_known_version());
  ~Validator();
  Validator(Validator&&) noexcept;

  const Json& root() const { return root_; }

  // Takes the instance as it is stored. Where status is a subresource, the server ignores a manifest's
  // status: erase it first.
  Validation validate(Json instance) const;

 private:
  Json root_;
  KubeVersion release_;
  std::unique_ptr<class PatternCache> patterns_;
};

// Whether a lone value satisfies a node on every release, without pruning or defaults.
bool satisfies(const Json& value, const Json& node);

}  // namespace keelson::schema
