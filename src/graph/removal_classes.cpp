#include "graph/removal_classes.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::graph {
namespace {

bool has_operators_finalizer(const Json& body) {
  constexpr std::array<std::string_view, 6> kOfKubernetes{"foregroundDeletion",
                                                          "orphan",
                                                          "kubernetes.io/pvc-protection",
                                                          "kubernetes.io/pv-protection",
                                                          "batch.kubernetes.io/job-tracking",
                                                          "resource.kubernetes.io/delete-protection"};
  return std::ranges::any_of(items_at(body, "metadata.finalizers"),
                             [&](const Json& name) { return !includes(kOfKubernetes, text_at(name)); });
}

}  // namespace

bool goes_last(const ObjectKey& key) { return key == kinds::kCrd || key == kinds::kNamespace; }

bool is_custom(const ObjectKey& key) { return !is_built_in_group(key.group); }

bool is_operated(const Object& object) {
  return !goes_last(object.key) && (is_custom(object.key) || has_operators_finalizer(object.body));
}

bool is_opaque(const Object& object) {
  return std::ranges::all_of(members_at(object.body), [](const auto& entry) {
    return entry.key() == "apiVersion" || entry.key() == "kind" || entry.key() == "metadata";
  });
}

bool is_support(const ObjectKey& key) {
  using namespace kinds;
  constexpr std::array kSupport{kSecret,
                                kConfigMap,
                                kService,
                                kServiceAccount,
                                kRole,
                                kClusterRole,
                                kRoleBinding,
                                kClusterRoleBinding,
                                KnownKind{"networking.k8s.io", "NetworkPolicy"}};
  return includes(kSupport, key);
}

}  // namespace keelson::graph
