#include "support/objects.hpp"

#include <utility>

#include "base/text.hpp"
#include "support/fake_patch.hpp"

namespace keelson::test {
namespace {

// Braces around one value would copy it rather than wrap it.
JsonArray only(Json item) {
  JsonArray items;
  items.push_back(std::move(item));
  return items;
}

Json pod_template(std::string_view name) {
  Json pod;
  make_at(pod, "metadata.labels.app") = name;
  make_at(pod, "spec.containers") = only(JsonObject{{"name", "main"}, {"image", "example.com/app:1"}});
  return pod;
}

}  // namespace

Object object_of(std::string_view api_version, std::string_view kind, std::string_view ns,
                 std::string_view name, const JsonObject& rest) {
  Json body = JsonObject{{"apiVersion", api_version}, {"kind", kind}};
  make_at(body, "metadata.name") = name;
  if (!ns.empty()) make_at(body, "metadata.namespace") = ns;
  return make_object(fake::merge_patch(std::move(body), rest));
}

Object with(Object object, std::string_view path, const Json& value) {
  make_at(object.body, path) = value;
  Object changed = make_object(std::move(object.body), object.where);
  changed.source = object.source;
  return changed;
}

Object namespace_named(std::string_view name) { return object_of("v1", "Namespace", "", name); }

Object config_map(std::string_view ns, std::string_view name, const JsonObject& data) {
  const Object empty = object_of("v1", "ConfigMap", ns, name);
  return data.empty() ? empty : with(empty, "data", data);
}

Object secret(std::string_view ns, std::string_view name) { return object_of("v1", "Secret", ns, name); }

Object service_account(std::string_view ns, std::string_view name) {
  return object_of("v1", "ServiceAccount", ns, name);
}

Object claim(std::string_view ns, std::string_view name) {
  Json spec = JsonObject{{"accessModes", only("ReadWriteOnce")}};
  make_at(spec, "resources.requests.storage") = "1Gi";
  return object_of("v1", "PersistentVolumeClaim", ns, name, {{"spec", spec}});
}

Object crd(std::string_view kind) {
  const std::string plural = lowercase(kind) + "s";
  Json version = JsonObject{{"name", "v1"}, {"served", true}, {"storage", true}};
  make_at(version, "schema.openAPIV3Schema") =
      JsonObject{{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}};
  const JsonObject spec{{"group", "example.com"},
                        {"scope", "Namespaced"},
                        {"names", JsonObject{{"kind", kind}, {"plural", plural}}},
                        {"versions", only(version)}};
  return object_of("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", plural + ".example.com",
                   {{"spec", spec}});
}

Object instance(std::string_view kind, std::string_view ns, std::string_view name) {
  return object_of("example.com/v1", kind, ns, name);
}

Object deployment(std::string_view ns, std::string_view name) {
  Json spec = JsonObject{{"template", pod_template(name)}};
  make_at(spec, "selector.matchLabels.app") = name;
  return object_of("apps/v1", "Deployment", ns, name, {{"spec", spec}});
}

Object job(std::string_view ns, std::string_view name) {
  Json spec = JsonObject{{"template", pod_template(name)}};
  make_at(spec, "template.spec.restartPolicy") = "Never";
  return object_of("batch/v1", "Job", ns, name, {{"spec", spec}});
}

Object service(std::string_view ns, std::string_view name) {
  Json spec = JsonObject{{"ports", only(JsonObject{{"port", 443}})}};
  make_at(spec, "selector.app") = name;
  return object_of("v1", "Service", ns, name, {{"spec", spec}});
}

Object webhook(std::string_view ns, std::string_view service, std::string_view group,
               std::string_view plural) {
  const JsonObject rule{{"apiGroups", only(Json(group))},
                        {"apiVersions", only("*")},
                        {"resources", only(Json(plural))},
                        {"operations", to_array({"CREATE", "UPDATE"})}};
  Json hook = JsonObject{{"name", format("{}.example.com", service)},
                         {"failurePolicy", "Fail"},
                         {"sideEffects", "None"},
                         {"admissionReviewVersions", only("v1")},
                         {"rules", only(rule)}};
  make_at(hook, "clientConfig.service") = JsonObject{{"namespace", ns}, {"name", service}};
  return object_of("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", "", service,
                   {{"webhooks", only(hook)}});
}

}  // namespace keelson::test
