#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

// Reading the versions of an apiextensions.k8s.io/v1 CRD.
namespace keelson::schema {

// The entry of spec.versions; null if there is none.
const Json& version_entry(const Json& crd, std::string_view version);

inline bool has_version(const Json& crd, std::string_view version) {
  return !version_entry(crd, version).is_null();
}
inline bool serves(const Json& crd, std::string_view version) {
  return bool_at(version_entry(crd, version), "served") == true;
}
inline bool has_status_subresource(const Json& crd, std::string_view version) {
  return at(version_entry(crd, version), "subresources.status").is_object();
}
inline bool converts_by_webhook(const Json& crd) {
  return text_at(crd, "spec.conversion.strategy") == "Webhook";
}

std::vector<std::string> version_names(const Json& crd);
std::string storage_version(const Json& crd);

// The storage version comes first, if it is served.
std::vector<std::string> served_versions(const Json& crd);

// The versions in which instances may lie in etcd. A manifest knows only of its storage version.
std::vector<std::string> stored_versions(const Json& crd);

// The schema in force. For a CRD that has kept v1beta1's spec.preserveUnknownFields, it prunes nothing.
Json schema_of(const Json& crd, std::string_view version);

}  // namespace keelson::schema
