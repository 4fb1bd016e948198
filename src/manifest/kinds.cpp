#include "manifest/kinds.hpp"

#include <array>

#include "base/text.hpp"

namespace keelson {

std::optional<std::string_view> pod_template_path(const ObjectKey& key) {
  using namespace kinds;
  if (key == kPod) return "";
  if (key == kCronJob) return "spec.jobTemplate.spec.template";
  const std::array templated{kDeployment, kStatefulSet, kDaemonSet,
                             kReplicaSet, kJob,         kReplicationController};
  if (includes(templated, key)) return "spec.template";
  return std::nullopt;
}

bool is_built_in_group(std::string_view group) {
  // Listed, because CRDs may use k8s.io too (Gateway API does). A CRD's group always has a dot.
  constexpr std::array<std::string_view, 18> kUnderK8sIo{"admissionregistration",
                                                         "apiextensions",
                                                         "apiregistration",
                                                         "authentication",
                                                         "authorization",
                                                         "certificates",
                                                         "coordination",
                                                         "discovery",
                                                         "events",
                                                         "flowcontrol.apiserver",
                                                         "internal.apiserver",
                                                         "networking",
                                                         "node",
                                                         "rbac.authorization",
                                                         "resource",
                                                         "scheduling",
                                                         "storage",
                                                         "storagemigration"};
  constexpr std::array<std::string_view, 6> kBare{"", "apps", "autoscaling", "batch", "extensions", "policy"};
  constexpr std::string_view kSuffix = ".k8s.io";
  if (!group.ends_with(kSuffix)) return includes(kBare, group);
  group.remove_suffix(kSuffix.size());
  return includes(kUnderK8sIo, group);
}

}  // namespace keelson
