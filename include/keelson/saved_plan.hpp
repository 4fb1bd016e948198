#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keelson/diagnostic.hpp"
#include "keelson/plan.hpp"

namespace keelson {

// A rendered bundle, with the state of all that it would change. Client::apply_plan() applies exactly that.
class SavedPlan {
 public:
  // Refuses a file that is damaged, or of a newer format.
  static Result<SavedPlan> read(const std::string& path);

  // The file holds the bundle's Secrets, so only its owner may read it.
  Result<> write(const std::string& path) const;

  // What it would do to each object that it would not leave unchanged.
  std::vector<Change> changes() const;
  const Diff& diff() const;

  // The kubeconfig context that it was made for; empty if that was simply the current one.
  const std::string& context() const;

  // For keelson's own use.
  struct Contents;
  explicit SavedPlan(Contents contents);
  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

// One look at the cluster, in three forms.
struct Review {
  Plan plan;
  Diff diff;
  std::optional<SavedPlan> saved;  // Set if the plan's outcome has succeeded.
};

}  // namespace keelson
