#include "schema/crd_versions.hpp"

#include "base/text.hpp"

namespace keelson::schema {
namespace {

void switch_pruning_off(Json& node) {
  if (!node.is_object()) return;
  for (const auto* keyword : {"items", "additionalProperties"}) {
    if (Json* child = find_at(node, keyword)) switch_pruning_off(*child);
  }
  if (Json* properties = find_at(node, "properties"); properties != nullptr && properties->is_object()) {
    for (auto& property : properties->get_object()) switch_pruning_off(property.value());
  }
  if (const auto type = text_at(node, "type"); type.empty() || type == "object") {
    node.get_object()["x-kubernetes-preserve-unknown-fields"] = true;
  }
}

}  // namespace

const Json& version_entry(const Json& crd, std::string_view version) {
  for (const Json& entry : items_at(crd, "spec.versions")) {
    if (text_at(entry, "name") == version) return entry;
  }
  static const Json kNoVersion;
  return kNoVersion;
}

std::vector<std::string> version_names(const Json& crd) {
  std::vector<std::string> names;
  for (const Json& entry : items_at(crd, "spec.versions")) names.push_back(string_at(entry, "name"));
  return names;
}

std::string storage_version(const Json& crd) {
  for (const Json& entry : items_at(crd, "spec.versions")) {
    if (bool_at(entry, "storage") == true) return string_at(entry, "name");
  }
  return {};
}

std::vector<std::string> served_versions(const Json& crd) {
  std::vector<std::string> names;
  for (const Json& entry : items_at(crd, "spec.versions")) {
    if (bool_at(entry, "served") != true) continue;
    names.insert(bool_at(entry, "storage") == true ? names.begin() : names.end(), string_at(entry, "name"));
  }
  return names;
}

std::vector<std::string> stored_versions(const Json& crd) {
  auto names = strings_at(crd, "status.storedVersions");
  if (auto storage = storage_version(crd); !includes(names, storage)) names.push_back(std::move(storage));
  return names;
}

Json schema_of(const Json& crd, std::string_view version) {
  Json root = at(version_entry(crd, version), "schema.openAPIV3Schema");
  const bool absent = !root.is_object();
  if (absent) root = JsonObject{{"type", "object"}};
  if (absent || bool_at(crd, "spec.preserveUnknownFields") == true) switch_pruning_off(root);
  return root;
}

}  // namespace keelson::schema
