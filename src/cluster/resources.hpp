#pragma once

#include "manifest/catalog.hpp"

// Resources that every supported server has, for use without discovery.
namespace keelson::cluster::resources {

inline const Resource kNamespaces{"", "v1", "Namespace", "namespaces", false};
inline const Resource kNodes{"", "v1", "Node", "nodes", false};
inline const Resource kPods{"", "v1", "Pod", "pods"};
inline const Resource kEvents{"", "v1", "Event", "events"};
inline const Resource kSecrets{"", "v1", "Secret", "secrets"};
inline const Resource kConfigMaps{"", "v1", "ConfigMap", "configmaps"};
inline const Resource kServices{"", "v1", "Service", "services"};
inline const Resource kServiceAccounts{"", "v1", "ServiceAccount", "serviceaccounts"};
inline const Resource kClaims{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
inline const Resource kReplicaSets{"apps", "v1", "ReplicaSet", "replicasets"};
inline const Resource kAutoscalers{"autoscaling", "v2", "HorizontalPodAutoscaler",
                                   "horizontalpodautoscalers"};
inline const Resource kLeases{"coordination.k8s.io", "v1", "Lease", "leases"};
inline const Resource kEndpointSlices{"discovery.k8s.io", "v1", "EndpointSlice", "endpointslices"};
inline const Resource kStorageClasses{"storage.k8s.io", "v1", "StorageClass", "storageclasses", false};
inline const Resource kCrds{"apiextensions.k8s.io", "v1", "CustomResourceDefinition",
                            "customresourcedefinitions", false};
inline const Resource kApiServices{"apiregistration.k8s.io", "v1", "APIService", "apiservices", false};
inline const Resource kValidatingWebhooks{"admissionregistration.k8s.io", "v1",
                                          "ValidatingWebhookConfiguration", "validatingwebhookconfigurations",
                                          false};
inline const Resource kMutatingWebhooks{"admissionregistration.k8s.io", "v1", "MutatingWebhookConfiguration",
                                        "mutatingwebhookconfigurations", false};

inline const Resource& of_webhook_configuration(const ObjectKey& key) {
  return key.kind == kMutatingWebhooks.kind ? kMutatingWebhooks : kValidatingWebhooks;
}

}  // namespace keelson::cluster::resources
