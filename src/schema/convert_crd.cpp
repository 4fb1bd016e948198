#include <algorithm>
#include <array>
#include <set>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "manifest/labels.hpp"
#include "schema/convert_kinds.hpp"
#include "schema/edit.hpp"

namespace keelson::schema {
namespace {

constexpr std::string_view kPreserveKeyword = "x-kubernetes-preserve-unknown-fields";
constexpr std::string_view kIntOrStringKeyword = "x-kubernetes-int-or-string";
constexpr auto kJunctorKeywords = std::to_array<std::string_view>({"allOf", "anyOf", "oneOf", "not"});
constexpr auto kStructuralTypes =
    std::to_array<std::string_view>({"object", "array", "string", "integer", "number", "boolean"});

// clang-format off
// What a structural schema allows anywhere, and what it allows only outside allOf and its kin.
constexpr auto kValueKeywords = std::to_array<std::string_view>({
    "format", "maximum", "exclusiveMaximum", "minimum", "exclusiveMinimum",
    "maxLength", "minLength", "pattern",
    "maxItems", "minItems", "multipleOf", "enum", "maxProperties", "minProperties", "required", "items",
    "properties", "allOf", "anyOf", "oneOf", "not", "example", "externalDocs"});
constexpr auto kStructureKeywords = std::to_array<std::string_view>({
    "type", "description", "title", "default", "nullable", "additionalProperties", kPreserveKeyword,
    kIntOrStringKeyword, "x-kubernetes-embedded-resource", "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys", "x-kubernetes-map-type", "x-kubernetes-validations"});
// What v1 refuses, and that could have rejected a value.
constexpr auto kRefusedKeywords = std::to_array<std::string_view>({
    "$ref", "patternProperties", "dependencies", "additionalItems", "uniqueItems"});
// clang-format on

// `not` has one branch; the others have a list.
std::span<Json> branches_to_edit(Json& node, std::string_view junctor) {
  Json* found = find_at(node, junctor);
  return found != nullptr && found->is_object() ? std::span{found, 1} : items_to_edit(node, junctor);
}

bool is_integer_or_string_pair(const Json& branches) {
  const JsonArray& both = items_at(branches);
  const auto has = [&](const char* type) { return includes(both, Json(JsonObject{{"type", type}})); };
  return both.size() == 2 && has("integer") && has("string");
}

// Makes a branch of allOf or its kin legal, and declares in `outer` the fields that it mentions. False if the
// branch needs a keyword that is not allowed there.
bool fit_branch(Json& branch, Json& outer) {
  if (!branch.is_object()) return false;
  if (!outer.is_object()) outer.emplace_object();
  if (at(branch, "type") == at(outer, "type")) erase_at(branch, "type");
  for (const char* remark : {"description", "title", "default"}) erase_at(branch, remark);
  for (const auto& entry : branch.get_object()) {
    if (!includes(kValueKeywords, entry.key())) return false;
  }
  for (auto& property : members_to_edit(branch, "properties")) {
    if (property.key() == "metadata" || at(outer, "additionalProperties").is_object()) return false;
    Json& declared = make_at(outer, "properties");
    if (!declared.is_object()) declared.emplace_object();
    if (!fit_branch(property.value(), declared.get_object()[property.key()])) return false;
  }
  if (Json* items = find_at(branch, "items");
      items != nullptr && !fit_branch(*items, make_at(outer, "items"))) {
    return false;
  }
  return std::ranges::all_of(kJunctorKeywords, [&](std::string_view junctor) {
    return std::ranges::all_of(branches_to_edit(branch, junctor),
                               [&](Json& inner) { return fit_branch(inner, outer); });
  });
}

bool has_certain_map_keys(const Json& list) {
  const auto required = strings_at(list, "items.required");
  return std::ranges::all_of(strings_at(list, "x-kubernetes-list-map-keys"), [&](const std::string& key) {
    return includes(required, key) || !at(member(at(list, "items.properties"), key), "default").is_null();
  });
}

// Makes any schema structural. It may come to accept more than it did, but never less, and never prunes more.
class StructuralRewrite {
 public:
  explicit StructuralRewrite(bool keeps_unknown_fields) : keeps_unknown_fields_(keeps_unknown_fields) {}

  void rewrite_root(Json& root) {
    if (!root.is_object()) root = JsonObject{{kPreserveKeyword, true}};
    make_at(root, "type") = "object";
    erase_at(root, "nullable");
    if (const Json extra = take_field(root, "additionalProperties"); !extra.is_null()) {
      make_at(root, kPreserveKeyword) = true;
      if (extra != true) drop("additionalProperties", "");
    }
    rewrite(root, "");
    fit_resource_fields(root);
    Json* metadata = find_at(root, "properties.metadata");
    if (metadata == nullptr) return;
    Json allowed = JsonObject{{"type", "object"}};
    for (const char* field : {"properties.name", "properties.generateName"}) {
      default_field(allowed, field, take_field(*metadata, field));
      if (Json* name = find_at(allowed, field)) force_type(*name, "string");
    }
    if (!members_at(*metadata, "properties").empty()) drop("properties", ".metadata");
    *metadata = std::move(allowed);
  }

  std::vector<std::string> dropped() const { return {dropped_.begin(), dropped_.end()}; }

 private:
  void drop(std::string_view keyword, const std::string& path) {
    dropped_.insert(format("{} at {}", keyword, path.empty() ? "the root" : path));
  }

  static void force_type(Json& node, std::string_view type) {
    make_at(node, "type") = type;
    erase_at(node, "nullable");
    if (type != "object") erase_at(node, kPreserveKeyword);
  }

  static void fit_resource_fields(Json& resource) {
    for (const char* field : {"properties.apiVersion", "properties.kind"}) {
      if (Json* node = find_at(resource, field)) force_type(*node, "string");
    }
    if (Json* node = find_at(resource, "properties.metadata")) force_type(*node, "object");
  }

  void rewrite(Json& node, const std::string& path) {
    if (!node.is_object()) node.emplace_object();
    remove_unusable_keywords(node, path);
    rewrite_junctors(node, path);
    rewrite_children(node, path);
    const std::string type = string_at(node, "type");
    if (bool_at(node, kIntOrStringKeyword) == true) {
      erase_at(node, "type");
      erase_at(node, kPreserveKeyword);
    } else if (type.empty() && bool_at(node, kPreserveKeyword) != true) {
      make_at(node, kPreserveKeyword) = true;
      make_at(node, "nullable") = true;  // With no type it took null too.
    } else if (type == "object" && keeps_unknown_fields_) {
      make_at(node, kPreserveKeyword) = true;
    }
    if (bool_at(node, "x-kubernetes-embedded-resource") == true) fit_resource_fields(node);
  }

  // The old server ignored keywords that it did not know; an apply does not.
  void remove_unusable_keywords(Json& node, const std::string& path) {
    erase_members_if(node, [&](std::string_view keyword, const Json& value) {
      const bool refused = (includes(kRefusedKeywords, keyword) && value != false) ||
                           (keyword == "type" && !includes(kStructuralTypes, text_at(value))) ||
                           (keyword == "items" && value.is_array()) ||
                           (keyword == "required" && value.is_bool());
      if (refused) drop(keyword, path);
      return refused || value.is_null() || (keyword == kPreserveKeyword && value == false) ||
             (!includes(kValueKeywords, keyword) && !includes(kStructureKeywords, keyword));
    });
    if (!has_certain_map_keys(node)) {
      erase_at(node, "x-kubernetes-list-map-keys");
      erase_at(node, "x-kubernetes-list-type");
      drop("x-kubernetes-list-type", path);
    }
  }

  void rewrite_junctors(Json& node, const std::string& path) {
    for (const std::string_view junctor : kJunctorKeywords) {
      Json branches = take_field(node, junctor);
      if (branches.is_null()) continue;
      if (junctor != "allOf" && at(node, "type").is_null() && is_integer_or_string_pair(branches)) {
        make_at(node, kIntOrStringKeyword) = true;
        continue;
      }
      Json widened = node;
      if (std::ranges::all_of(branches_to_edit(branches, ""),
                              [&](Json& branch) { return fit_branch(branch, widened); })) {
        node = std::move(widened);
        make_at(node, junctor) = std::move(branches);
      } else {
        drop(junctor, path);
      }
    }
  }

  void rewrite_children(Json& node, const std::string& path) {
    for (auto& property : members_to_edit(node, "properties")) {
      rewrite(property.value(), format("{}.{}", path, std::string{property.key()}));
    }
    if (text_at(node, "type") == "array" || !at(node, "items").is_null())
      rewrite(make_at(node, "items"), path + "[*]");
    Json* extra = find_at(node, "additionalProperties");
    if (extra == nullptr) return;
    if (*extra == true) {
      // It admits any member, but prunes whatever is inside one.
      if (keeps_unknown_fields_) erase_at(node, "additionalProperties");
    } else if (!members_at(node, "properties").empty()) {
      erase_at(node, "additionalProperties");
      make_at(node, kPreserveKeyword) = true;
      drop("additionalProperties", path);
    } else if (extra->is_object()) {
      rewrite(*extra, path + ".*");
    }
  }

  bool keeps_unknown_fields_;
  std::set<std::string> dropped_;
};

void move_settings_into_versions(Json& spec) {
  const Json only_version = take_field(spec, "version");
  if (items_at(spec, "versions").empty()) {
    make_at(spec, "versions")
        .emplace_array()
        .push_back(JsonObject{{"name", only_version}, {"served", true}, {"storage", true}});
  }
  move_field(spec, "validation", "schema");
  for (const char* setting : {"schema", "subresources", "additionalPrinterColumns"}) {
    const Json shared = take_field(spec, setting);
    for (Json& version : items_to_edit(spec, "versions")) default_field(version, setting, shared);
  }
  for (Json& version : items_to_edit(spec, "versions")) {
    for (Json& column : items_to_edit(version, "additionalPrinterColumns"))
      move_field(column, "JSONPath", "jsonPath");
  }
}

void move_conversion_settings(Json& spec) {
  if (text_at(spec, "conversion.strategy") != "Webhook") {
    erase_at(spec, "conversion");
    return;
  }
  move_field(spec, "conversion.webhookClientConfig", "conversion.webhook.clientConfig");
  move_field(spec, "conversion.conversionReviewVersions", "conversion.webhook.conversionReviewVersions");
  default_field(spec, "conversion.webhook.conversionReviewVersions", to_array({"v1beta1"}));
}

void mark_protected_group(Conversion& conversion) {
  constexpr std::string_view kApproval = "api-approved.kubernetes.io";
  Json& body = conversion.object.body;
  const std::string group = format(".{}", text_at(body, "spec.group"));
  const bool is_protected = group.ends_with(".k8s.io") || group.ends_with(".kubernetes.io");
  if (!is_protected || !annotation(body, kApproval).empty()) return;
  set_annotation(body, kApproval, "unapproved, converted from apiextensions.k8s.io/v1beta1");
  conversion.caveats.push_back(
      format("its group is reserved for Kubernetes, so {} marks it unapproved", kApproval));
}

}  // namespace

void convert_crd(Conversion& conversion) {
  mark_protected_group(conversion);
  Json& spec = make_at(conversion.object.body, "spec");
  if (text_at(spec, "version").empty() && items_at(spec, "versions").empty()) {
    conversion.obstacle = "it has neither spec.version nor spec.versions";
    return;
  }
  default_field(spec, "scope", "Namespaced");
  move_settings_into_versions(spec);
  move_conversion_settings(spec);
  StructuralRewrite rewrite{take_field(spec, "preserveUnknownFields") != false};
  for (Json& version : items_to_edit(spec, "versions"))
    rewrite.rewrite_root(make_at(version, "schema.openAPIV3Schema"));
  if (const auto dropped = rewrite.dropped(); !dropped.empty()) {
    conversion.caveats.push_back(
        format("v1 cannot express these checks, so they are left out: {}", some_of(dropped, 5)));
  }
}

}  // namespace keelson::schema
