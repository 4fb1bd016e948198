#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/object.hpp"

// What one object says about others.
namespace keelson::graph {

struct Reference {
  ObjectKey target;
  std::string field;      // "volumes.secret.secretName"
  bool optional = false;  // Pods start without it.
};

// Null unless the object is a workload.
const Json& pod_spec(const Object& workload);
const Json& pod_labels(const Object& workload);

// The ServiceAccount that its Pods run as.
ObjectKey account_of(const Object& workload);

// The ConfigMaps, Secrets, claims and classes that a workload names.
std::vector<Reference> references_of(const Object& workload);

// The Service in a webhook's clientConfig or an APIService's spec.
std::optional<ObjectKey> called_service(const Json& client);
std::optional<ObjectKey> conversion_service(const Json& crd);

// The Certificate whose CA cert-manager is asked to write into this object.
std::optional<ObjectKey> injected_certificate(const Json& body);

// The issuer that a Certificate names. An external one may be of either scope, so there can be two.
std::vector<ObjectKey> issuers_of(const Object& certificate);

}  // namespace keelson::graph
