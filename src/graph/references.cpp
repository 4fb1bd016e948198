#include "graph/references.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"

namespace keelson::graph {
namespace {

// A place in a Pod's spec that names another object.
struct NamingField {
  std::string_view holder;  // The path to what holds the name. Lists on the way are searched.
  std::string_view name;
  KnownKind kind;
  bool namespaced = true;
};

constexpr std::array kPodFields{
    NamingField{"volumes.configMap", "name", kinds::kConfigMap},
    NamingField{"volumes.secret", "secretName", kinds::kSecret},
    NamingField{"volumes.projected.sources.configMap", "name", kinds::kConfigMap},
    NamingField{"volumes.projected.sources.secret", "name", kinds::kSecret},
    NamingField{"volumes.persistentVolumeClaim", "claimName", kinds::kClaim},
    NamingField{"volumes.csi.nodePublishSecretRef", "name", kinds::kSecret},
    NamingField{"volumes.csi.volumeAttributes",
                "secretProviderClass",
                {"secrets-store.csi.x-k8s.io", "SecretProviderClass"}},
    NamingField{"volumes.ephemeral.volumeClaimTemplate.spec", "storageClassName", kinds::kStorageClass,
                false},
    NamingField{"imagePullSecrets", "name", kinds::kSecret},
    NamingField{"resourceClaims", "resourceClaimName", {"resource.k8s.io", "ResourceClaim"}},
    NamingField{"resourceClaims", "resourceClaimTemplateName", {"resource.k8s.io", "ResourceClaimTemplate"}},
    NamingField{"", "priorityClassName", {"scheduling.k8s.io", "PriorityClass"}, false},
    NamingField{"", "runtimeClassName", {"node.k8s.io", "RuntimeClass"}, false},
};

constexpr std::array kContainerFields{
    NamingField{"env.valueFrom.configMapKeyRef", "name", kinds::kConfigMap},
    NamingField{"env.valueFrom.secretKeyRef", "name", kinds::kSecret},
    NamingField{"envFrom.configMapRef", "name", kinds::kConfigMap},
    NamingField{"envFrom.secretRef", "name", kinds::kSecret},
};

constexpr NamingField kClaimTemplateField{"volumeClaimTemplates.spec", "storageClassName",
                                          kinds::kStorageClass, false};

void collect_holders(const Json& value, std::string_view path, std::vector<const Json*>& holders) {
  if (value.is_array()) {
    for (const Json& item : value.get_array()) collect_holders(item, path, holders);
  } else if (path.empty()) {
    holders.push_back(&value);
  } else if (value.is_object()) {
    const auto dot = path.find('.');
    collect_holders(member(value, path.substr(0, dot)),
                    dot == std::string_view::npos ? "" : path.substr(dot + 1), holders);
  }
}

void collect_references(const Json& root, const NamingField& field, std::string_view ns,
                        std::vector<Reference>& references) {
  std::vector<const Json*> holders;
  collect_holders(root, field.holder, holders);
  for (const Json* holder : holders) {
    const auto name = text_at(*holder, field.name);
    if (name.empty()) continue;
    references.push_back(
        {.target = field.kind.key(field.namespaced ? ns : "", name),
         .field = format("{}{}{}", field.holder, field.holder.empty() ? "" : ".", field.name),
         .optional = bool_at(*holder, "optional").value_or(false)});
  }
}

const Json& pod_template(const Object& workload) {
  static const Json kNone;
  const auto path = pod_template_path(workload.key);
  return path ? at(workload.body, *path) : kNone;
}

}  // namespace

const Json& pod_spec(const Object& workload) { return at(pod_template(workload), "spec"); }

const Json& pod_labels(const Object& workload) { return at(pod_template(workload), "metadata.labels"); }

ObjectKey account_of(const Object& workload) {
  auto name = text_at(pod_spec(workload), "serviceAccountName");
  if (name.empty()) name = text_at(pod_spec(workload), "serviceAccount");
  return kinds::kServiceAccount.key(workload.key.ns, name.empty() ? "default" : name);
}

std::vector<Reference> references_of(const Object& workload) {
  std::vector<Reference> references;
  const Json& spec = pod_spec(workload);
  for (const NamingField& field : kPodFields) collect_references(spec, field, workload.key.ns, references);
  for (const std::string_view containers : {"initContainers", "containers"}) {
    for (const NamingField& field : kContainerFields) {
      collect_references(at(spec, containers), field, workload.key.ns, references);
    }
  }
  collect_references(at(workload.body, "spec"), kClaimTemplateField, workload.key.ns, references);
  return references;
}

std::optional<ObjectKey> called_service(const Json& client) {
  const auto name = text_at(client, "service.name");
  if (name.empty()) return std::nullopt;
  return kinds::kService.key(text_at(client, "service.namespace"), name);
}

std::optional<ObjectKey> conversion_service(const Json& crd) {
  return called_service(at(crd, "spec.conversion.webhook.clientConfig"));
}

std::optional<ObjectKey> injected_certificate(const Json& body) {
  const auto parts = split(annotation(body, "cert-manager.io/inject-ca-from"), '/');
  if (parts.size() != 2) return std::nullopt;
  return kinds::kCertificate.key(parts[0], parts[1]);
}

std::vector<ObjectKey> issuers_of(const Object& certificate) {
  const Json& reference = at(certificate.body, "spec.issuerRef");
  const auto group = text_at(reference, "group");
  const auto kind = text_at(reference, "kind");
  const KnownKind issuer{group.empty() ? kinds::kCertificate.group : group, kind.empty() ? "Issuer" : kind};
  const auto name = text_at(reference, "name");
  return {issuer.key(certificate.key.ns, name), issuer.key("", name)};
}

}  // namespace keelson::graph
