#pragma once

#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "manifest/object.hpp"

// Helm's and Argo CD's hooks: objects that are made at a moment in an app's life, rather than kept in place.
namespace keelson {

inline constexpr std::string_view kHelmHook = "helm.sh/hook";
inline constexpr std::string_view kArgoHook = "argocd.argoproj.io/hook";

enum class Operation { Install, Upgrade, Rollback, Delete, Test };

// Ordinary objects are applied, or deleted, `During`.
enum class Phase { Before, During, After, OnFailure };

struct Hook {
  enum class Tool { Helm, Argo };

  Tool tool = Tool::Helm;
  std::set<std::pair<Operation, Phase>> moments;  // Empty for one that never runs.
  bool delete_before = false, delete_on_success = false, delete_on_failure = false;

  bool runs(Operation operation, Phase phase) const { return moments.contains({operation, phase}); }
  // In any phase but OnFailure.
  bool runs(Operation operation) const {
    return runs(operation, Phase::Before) || runs(operation, Phase::During) || runs(operation, Phase::After);
  }
};

// The items of an annotation that lists them between commas. They point into `body`.
std::vector<std::string_view> words_in(const Json& body, std::string_view key);

// None for an ordinary object. Words that are not understood are added to `problems`, if it is given.
std::optional<Hook> hook_of(const Object& object, Diagnostics* problems = nullptr);
std::optional<Hook> hook_of(const Json& body);

// Whether it is a Secret or ConfigMap that only an install makes, such as a generated password.
bool is_made_only_by_install(const Json& body);

// Whether such a hook is done only when it has run to its end.
bool runs_to_completion(const ObjectKey& key);

// Whether a live Job or Pod has succeeded.
bool has_run_to_its_end(const Json& live);

// Helm's tests, and hooks for events that Helm does not know: no install, upgrade or deletion applies them.
bool is_never_run(const Object& object);

// Whether `helm test` would make it.
bool is_test(const Object& object);

}  // namespace keelson
