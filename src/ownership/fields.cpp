#include "ownership/fields.hpp"

#include <array>
#include <functional>
#include <span>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/list_steps.hpp"
#include "ownership/other_tools.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::ownership {
namespace {

// The value that fieldsV1 steps lead to; null if there is none.
template <class Value>
Value* value_at(Value& root, std::span<const std::string> path) {
  if (path.empty()) return &root;
  const std::string_view argument = std::string_view{path.front()}.substr(2);
  if (path.front().starts_with("f:")) {
    Value* child = root.is_object() ? root.get_object().if_contains(argument) : nullptr;
    return child != nullptr ? value_at(*child, path.subspan(1)) : nullptr;
  }
  if (!root.is_array()) return nullptr;
  for (Value& item : root.get_array()) {
    if (designates_item(path.front(), item)) return value_at(item, path.subspan(1));
  }
  return nullptr;
}

// Makes missing maps on the way, but no list items.
void set_value(Json& body, std::span<const std::string> path, const Json& value) {
  if (Json* existing = value_at(body, path)) {
    *existing = value;
  } else if (path.back().starts_with("f:")) {
    const auto parent_path = path.first(path.size() - 1);
    if (value_at(body, parent_path) == nullptr) set_value(body, parent_path, JsonObject{});
    Json* parent = value_at(body, parent_path);
    if (parent != nullptr && parent->is_object()) parent->get_object()[path.back().substr(2)] = value;
  }
}

// Reads one step off the front of a path as --ignore-field spells it.
std::optional<std::string> take_step(std::string_view& path) {
  if (!path.starts_with('[')) {
    if (path.starts_with('.')) path.remove_prefix(1);
    const std::string_view name = path.substr(0, path.find_first_of(".["));
    path.remove_prefix(name.size());
    return name.empty() ? std::nullopt : std::optional{format("f:{}", name)};
  }
  const auto inside = between(path, "[", "]");
  if (!inside) return std::nullopt;
  path.remove_prefix(inside->size() + 2);
  if (const auto quoted = between(*inside, "\"", "\""); quoted && inside->starts_with('"')) {
    return format("f:{}", *quoted);
  }
  if (inside->starts_with("name=")) return item_named(inside->substr(5));
  return std::nullopt;
}

bool is_inheritable(const Json& entry, const Json& live, std::string_view manager) {
  const std::string_view owner = text_at(entry, "manager");
  if (!text_at(entry, "subresource").empty()) return false;
  if (owner == manager) return text_at(entry, "operation") == "Update";
  // `kubectl create` is how people hand in values that no manifest holds. An old kubectl names no verb.
  const bool by_hand = owner == "kubectl-create" || owner == "kubectl-replace" ||
                       (owner == "kubectl" && text_at(entry, "operation") == "Update");
  if (by_hand) return key_of(live) != kinds::kSecret && key_of(live) != kinds::kConfigMap;
  // A program that is built on Helm's SDK writes under its own name. People hand objects to Helm with
  // kubectl.
  const FieldPath mark{"f:metadata", "f:annotations", format("f:{}", kHelmReleaseName)};
  const bool made_the_release = !owner.starts_with(kAppManagerPrefix) && !owner.starts_with("kubectl") &&
                                !fields_at(at(entry, "fieldsV1"), mark).is_null();
  return made_the_release || is_installer(owner);
}

// The managedFields with the chosen entries merged into the one that `heir` applies.
JsonArray hand_over(const Json& live, const std::function<bool(const Json&)>& is_chosen,
                    std::string_view heir) {
  Json merged = JsonObject{{"manager", heir},
                           {"operation", "Apply"},
                           {"apiVersion", at(live, "apiVersion")},
                           {"fieldsType", "FieldsV1"}};
  JsonArray entries;
  for (const Json& entry : managed_entries(live)) {
    if (is_chosen(entry) || &entry == &applied_entry(live, heir)) {
      merge_fields(make_at(merged, "fieldsV1"), at(entry, "fieldsV1"));
    } else {
      entries.push_back(entry);
    }
  }
  // stringData is never stored, so whoever applied it owns no key of `data`.
  if (const Json keys = at(merged, "fieldsV1.f:stringData");
      keys.is_object() && key_of(live) == kinds::kSecret) {
    merge_fields(make_at(merged, "fieldsV1.f:data"), keys);
    erase_at(merged, "fieldsV1.f:stringData");
  }
  entries.push_back(std::move(merged));
  return entries;
}

}  // namespace

Result<IgnoredField> parse_ignored_field(std::string_view text) {
  const Diagnostic malformed{
      .code = "bad-option",
      .message = format("\"{}\" does not name a field", text),
      .help = "write KIND[/NAME]:PATH, such as deployment/web:spec.template.spec.containers[name=web].image"};
  // A name may hold colons, and so may a path's brackets.
  const auto colon = text.substr(0, text.find('[')).rfind(':');
  if (colon == std::string_view::npos) return malformed;
  auto objects = ObjectPattern::parse(text.substr(0, colon));
  if (!objects) return malformed;
  IgnoredField field{std::move(*objects)};
  for (std::string_view path = text.substr(colon + 1); field.path.empty() || !path.empty();) {
    const auto step = take_step(path);
    if (!step) return malformed;
    field.path.push_back(*step);
  }
  if (!field.path.back().starts_with("f:")) return malformed;
  return field;
}

std::string path_to_key(const std::string& path, std::string_view key) {
  if (key.find_first_of(".[") != std::string_view::npos) return format("{}[\"{}\"]", path, key);
  return format("{}{}{}", path, path.empty() ? "" : ".", key);
}

std::string path_to_item(const std::string& path, std::string_view name) {
  return name.empty() ? path + "[]" : format("{}[name={}]", path, name);
}

const Json* find_field(const Json& object, const FieldPath& path) { return value_at(object, path); }

void erase_field(Json& object, const FieldPath& path) {
  Json* parent = value_at(object, std::span{path}.first(path.size() - 1));
  const Json* field = value_at(object, path);
  if (field == nullptr) return;
  if (parent->is_array()) {
    parent->get_array().erase(field);
  } else {
    parent->get_object().erase(path.back().substr(2));
  }
}

std::optional<ObjectKey> scaled_by(const Json& autoscaler) {
  const ObjectKey key = key_of(autoscaler);
  if (key != kinds::kAutoscaler && key != KnownKind{"keda.sh", "ScaledObject"}) return std::nullopt;
  const Json& target = at(autoscaler, "spec.scaleTargetRef");
  const std::string_view api_version = text_at(target, "apiVersion"), kind = text_at(target, "kind");
  return ObjectKey{std::string{api_version.empty() ? "apps" : group_of(api_version)},
                   std::string{kind.empty() ? "Deployment" : kind}, key.ns, string_at(target, "name")};
}

std::vector<ExternalField> external_fields(const Object& object, bool autoscaled,
                                           const std::vector<IgnoredField>& ignored) {
  std::vector<ExternalField> external;
  const auto add_if_unset = [&](FieldPath path) {
    if (value_at(object.body, path) == nullptr) external.push_back({std::move(path)});
  };
  if (is_webhook_configuration(object.key)) {
    for (const Json& webhook : items_at(object.body, "webhooks")) {
      const std::string item = item_named(text_at(webhook, "name"));
      add_if_unset({"f:webhooks", item, "f:clientConfig", "f:caBundle"});
      if (text_at(webhook, "failurePolicy") == "Ignore") {
        external.push_back({{"f:webhooks", item, "f:failurePolicy"}, "Fail"});
      }
    }
  }
  if (object.key == kinds::kCrd && schema::converts_by_webhook(object.body)) {
    add_if_unset({"f:spec", "f:conversion", "f:webhook", "f:clientConfig", "f:caBundle"});
  }
  if (object.key == kinds::kApiService && !at(object.body, "spec.service").is_null() &&
      bool_at(object.body, "spec.insecureSkipTLSVerify") != true) {
    add_if_unset({"f:spec", "f:caBundle"});
  }
  if (object.key == kinds::kClusterRole && !at(object.body, "aggregationRule").is_null()) {
    add_if_unset({"f:rules"});
  }
  if (autoscaled) external.push_back({{"f:spec", "f:replicas"}});
  for (const IgnoredField& field : ignored) {
    if (field.objects.matches(object.key)) external.push_back({field.path});
  }
  return external;
}

void omit_external_fields(Json& body, const std::vector<ExternalField>& external, const Json& live,
                          std::string_view manager) {
  for (const ExternalField& field : external) {
    const Json* value = value_at(live, field.path);
    if (value == nullptr || (field.only_at && *value != *field.only_at)) continue;
    const bool anothers = std::ranges::any_of(managed_entries(live), [&](const Json& entry) {
      return text_at(entry, "manager") != manager && !is_inheritable(entry, live, manager) &&
             !fields_at(at(entry, "fieldsV1"), field.path).is_null();
    });
    // Owning part of a map or list does not keep the rest of it alive.
    if (anothers && (value->is_primitive() || value_at(body, field.path) == nullptr)) {
      erase_field(body, field.path);
    } else if (!field.only_at) {
      set_value(body, field.path, *value);
    }
  }
}

std::string fingerprint(const Json& live, std::string_view manager,
                        const std::vector<ExternalField>& external) {
  Json fields = at(applied_entry(live, manager), "fieldsV1");
  if (fields.is_null()) return "";
  std::string paths;  // A field that is no longer left to others must be applied again.
  for (const ExternalField& field : external) {
    erase_fields(fields, field.path);
    paths += join(field.path, ".") + "\n";
  }
  return short_digest(paths + to_canonical_json(fields));
}

std::vector<std::string> apps_owning(const Json& live) {
  std::vector<std::string> managers;
  for (const Json& entry : managed_entries(live)) {
    const std::string manager = string_at(entry, "manager");
    if (manager.starts_with(kAppManagerPrefix) && !includes(managers, manager)) managers.push_back(manager);
  }
  return managers;
}

bool is_installer(std::string_view manager) {
  constexpr std::array<std::string_view, 12> kInstallers{"kubectl",
                                                         "kubectl-client-side-apply",
                                                         "kubectl-last-applied",
                                                         "helm",
                                                         "Helm",
                                                         "helm.exe",
                                                         "helm3",
                                                         "helm-controller",
                                                         "kapp",
                                                         "argocd-controller",
                                                         "argocd-application-controller",
                                                         kUnnamedManager};
  return includes(kInstallers, manager) || manager.starts_with("terraform-provider-helm");
}

std::optional<JsonArray> upgrade_managed_fields(const Json& live, std::string_view manager) {
  const auto inheritable = [&](const Json& entry) { return is_inheritable(entry, live, manager); };
  if (std::ranges::none_of(managed_entries(live), inheritable)) return std::nullopt;
  return hand_over(live, inheritable, manager);
}

JsonArray disown_fields(const Json& live, std::string_view manager, std::string_view heir) {
  const auto is_the_apps = [&](const Json& entry) { return text_at(entry, "manager") == manager; };
  if (heir != kUnnamedManager || apps_owning(live).size() <= 1) return hand_over(live, is_the_apps, heir);
  JsonArray entries;
  for (const Json& entry : managed_entries(live)) {
    if (!is_the_apps(entry)) entries.push_back(entry);
  }
  return entries;
}

}  // namespace keelson::ownership
