#include "schema/convert.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "schema/convert_kinds.hpp"

namespace keelson::schema {
namespace {

struct RemovedVersion {
  std::string_view api_version;
  std::string_view kinds;  // Separated by spaces.
  std::string_view release;
  void (*rewrite)(Conversion&) = nullptr;  // Null where only the apiVersion changes.
  std::string_view replacement = {};       // Empty for v1 of the same group.
};

constexpr std::string_view kNoReplacement = "none";

void refuse_event(Conversion& conversion) {
  conversion.obstacle = "events.k8s.io/v1 requires facts about an event that the old version did not record";
}

// clang-format off
constexpr auto kRemovedVersions = std::to_array<RemovedVersion>({
    {"extensions/v1beta1", "Deployment DaemonSet ReplicaSet", "1.16", convert_workload, "apps/v1"},
    {"extensions/v1beta1", "NetworkPolicy", "1.16", nullptr, "networking.k8s.io/v1"},
    {"extensions/v1beta1", "PodSecurityPolicy", "1.16", nullptr, kNoReplacement},
    {"apps/v1beta1", "Deployment StatefulSet", "1.16", convert_workload},
    {"apps/v1beta1", "ControllerRevision", "1.16"},
    {"apps/v1beta2", "Deployment StatefulSet DaemonSet ReplicaSet ControllerRevision", "1.16"},
    {"extensions/v1beta1", "Ingress", "1.22", convert_ingress, "networking.k8s.io/v1"},
    {"networking.k8s.io/v1beta1", "Ingress", "1.22", convert_ingress},
    {"networking.k8s.io/v1beta1", "IngressClass", "1.22"},
    {"apiextensions.k8s.io/v1beta1", "CustomResourceDefinition", "1.22", convert_crd},
    {"admissionregistration.k8s.io/v1beta1", "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
     "1.22", convert_webhooks},
    {"apiregistration.k8s.io/v1beta1", "APIService", "1.22"},
    {"rbac.authorization.k8s.io/v1beta1", "Role ClusterRole RoleBinding ClusterRoleBinding", "1.22"},
    {"scheduling.k8s.io/v1beta1", "PriorityClass", "1.22"},
    {"coordination.k8s.io/v1beta1", "Lease", "1.22"},
    {"certificates.k8s.io/v1beta1", "CertificateSigningRequest", "1.22", convert_signing_request},
    {"authentication.k8s.io/v1beta1", "TokenReview", "1.22"},
    {"authorization.k8s.io/v1beta1", "SubjectAccessReview LocalSubjectAccessReview", "1.22",
     convert_access_review},
    {"authorization.k8s.io/v1beta1", "SelfSubjectAccessReview SelfSubjectRulesReview", "1.22"},
    {"storage.k8s.io/v1beta1", "StorageClass CSIDriver CSINode VolumeAttachment", "1.22"},
    {"batch/v1beta1", "CronJob", "1.25"},
    {"discovery.k8s.io/v1beta1", "EndpointSlice", "1.25", convert_endpoint_slice},
    {"events.k8s.io/v1beta1", "Event", "1.25", refuse_event},
    {"node.k8s.io/v1beta1", "RuntimeClass", "1.25"},
    {"policy/v1beta1", "PodDisruptionBudget", "1.25", convert_disruption_budget},
    {"policy/v1beta1", "PodSecurityPolicy", "1.25", nullptr, kNoReplacement},
    {"autoscaling/v2beta1", "HorizontalPodAutoscaler", "1.25", convert_autoscaler_metrics, "autoscaling/v2"},
    {"autoscaling/v2beta2", "HorizontalPodAutoscaler", "1.26", convert_autoscaler, "autoscaling/v2"},
    {"flowcontrol.apiserver.k8s.io/v1beta1", "FlowSchema PriorityLevelConfiguration", "1.26",
     convert_priority_level},
    {"storage.k8s.io/v1beta1", "CSIStorageCapacity", "1.27"},
    {"flowcontrol.apiserver.k8s.io/v1beta2", "FlowSchema PriorityLevelConfiguration", "1.29",
     convert_priority_level},
    {"flowcontrol.apiserver.k8s.io/v1beta3", "FlowSchema PriorityLevelConfiguration", "1.32",
     convert_priority_level},
    {"admissionregistration.k8s.io/v1beta1", "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding",
     "1.34"},
});
// clang-format on

const RemovedVersion* find_removed(const Object& object) {
  const std::string api_version = object.api_version();
  const auto* found = std::ranges::find_if(kRemovedVersions, [&](const RemovedVersion& removed) {
    return removed.api_version == api_version && includes(split(removed.kinds, ' '), object.key.kind);
  });
  return found != kRemovedVersions.end() ? found : nullptr;
}

std::string replacement_of(const RemovedVersion& removed) {
  if (removed.replacement == kNoReplacement) return "";
  if (!removed.replacement.empty()) return std::string{removed.replacement};
  return format("{}/v1", group_of(removed.api_version));
}

}  // namespace

std::optional<Removal> removal_of(const Object& object) {
  const RemovedVersion* removed = find_removed(object);
  if (removed == nullptr) return std::nullopt;
  return Removal{removed->release, replacement_of(*removed)};
}

Diagnostic convert(Object& object) {
  const RemovedVersion& removed = *find_removed(object);
  const std::string replacement = replacement_of(removed);
  const std::string fact = format("{} uses {}, which Kubernetes {} removed", to_string(object.key),
                                  removed.api_version, removed.release);
  if (replacement.empty()) {
    return {.code = "removed-api",
            .message = fact,
            .where = object.where,
            .notes = {"the kind has been gone since 1.25, and nothing replaces it field for field"},
            .help = "leave it out, and label the namespace for Pod Security Admission instead"};
  }
  Conversion conversion{.object = object};
  if (removed.rewrite != nullptr) removed.rewrite(conversion);
  if (!conversion.obstacle.empty()) {
    return {.code = "removed-api",
            .message = fact + ", and cannot be converted",
            .where = object.where,
            .notes = {conversion.obstacle},
            .help = format("rewrite it for {}", replacement)};
  }
  object.body = std::move(conversion.object.body);
  make_at(object.body, "apiVersion") = replacement;
  object.key.group = group_of(replacement);
  object.version = version_of(replacement);
  return {.severity = Severity::Warning,
          .code = "converted-api",
          .message = format("{}; converted to {}", fact, replacement),
          .where = object.where,
          .notes = std::move(conversion.caveats)};
}

Manifests convert_all(Objects objects) {
  Diagnostics diagnostics;
  for (Object& object : objects) {
    if (removal_of(object)) diagnostics.push_back(convert(object));
  }
  return {std::move(objects), std::move(diagnostics)};
}

}  // namespace keelson::schema
