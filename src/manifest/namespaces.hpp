#pragma once

#include <string_view>

#include "manifest/kinds.hpp"
#include "manifest/object.hpp"

namespace keelson {

// The server refuses to delete these.
inline bool is_immortal_namespace(const ObjectKey& key) {
  return key == kinds::kNamespace &&
         (key.name == "default" || key.name == "kube-system" || key.name == "kube-public");
}

// Every cluster has these.
inline bool is_system_namespace(const ObjectKey& key) {
  return is_immortal_namespace(key) || key == kinds::kNamespace.key("", "kube-node-lease");
}

// The manifest of a Namespace that has nothing but its name.
inline Json bare_namespace(std::string_view name) {
  return JsonObject{
      {"apiVersion", "v1"}, {"kind", kinds::kNamespace.kind}, {"metadata", JsonObject{{"name", name}}}};
}

}  // namespace keelson
