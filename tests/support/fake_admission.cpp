#include "support/fake_admission.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "support/fake_http.hpp"

namespace keelson::test::fake {
namespace {

using Rejection = std::optional<cluster::Response>;

const Json& pod_labels(const Json& workload) {
  return at(at(workload, *pod_template_path(key_of(workload))), "metadata.labels");
}

bool rule_lists(const Json& rule, std::string_view field, std::string_view value) {
  const std::vector<std::string> values = strings_at(rule, field);
  return includes(values, value) || includes(values, "*") || includes(values, "*/*");
}

bool intercepts(const Store& store, const Json& webhook, const Json& object, std::string_view operation) {
  const ObjectKey key = key_of(object);
  const Resource* resource = store.catalog().find(key.group_kind());
  const bool by_rule =
      resource != nullptr && std::ranges::any_of(items_at(webhook, "rules"), [&](const Json& rule) {
        return rule_lists(rule, "apiGroups", key.group) && rule_lists(rule, "resources", resource->plural) &&
               rule_lists(rule, "operations", operation);
      });
  const auto selects = [&](std::string_view selector, const Json& labelled) {
    return Selector::from_spec(at(webhook, selector)).matches(at(labelled, "metadata.labels"));
  };
  if (!by_rule || !selects("objectSelector", object)) return false;
  if (key == kinds::kNamespace) return selects("namespaceSelector", object);
  return key.ns.empty() || selects("namespaceSelector", store.get(kinds::kNamespace.key("", key.ns)));
}

Rejection check_home(const Store& store, const ObjectKey& key) {
  if (const Resource* resource = store.catalog().find(key.group_kind())) {
    if (is_terminating(store.get(kinds::kCrd.key("", resource->plural + "." + key.group)))) {
      return status_response(403, "create not allowed while custom resource definition is terminating");
    }
  }
  if (key.ns.empty()) return std::nullopt;
  const Json& home = store.get(kinds::kNamespace.key("", key.ns));
  if (home.is_null()) return status_response(404, format("namespaces \"{}\" not found", key.ns), "NotFound");
  if (!is_terminating(home)) return std::nullopt;
  JsonArray causes;
  causes.emplace_back(JsonObject{{"reason", "NamespaceTerminating"}});
  return status_response(
      403, format("unable to create new content in namespace {} because it is being terminated", key.ns),
      "Forbidden", causes);
}

Rejection invalid_field(const ObjectKey& key, std::string_view field, std::string_view problem) {
  JsonArray causes;
  causes.emplace_back(JsonObject{{"reason", "FieldValueInvalid"}, {"field", field}, {"message", problem}});
  return status_response(422,
                         format("{} \"{}\" is invalid: {}: Invalid value: {}", to_string(key.group_kind()),
                                key.name, field, problem),
                         "Invalid", causes);
}

struct FrozenField {
  KnownKind kind;
  std::string_view field;
  std::string_view problem = "field is immutable";
};

constexpr std::array kFrozenFields{
    FrozenField{kinds::kDeployment, "spec.selector"},
    FrozenField{kinds::kDaemonSet, "spec.selector"},
    FrozenField{kinds::kJob, "spec.template"},
    FrozenField{kinds::kSecret, "type"},
    FrozenField{kinds::kCrd, "spec.scope"},
    FrozenField{kinds::kRoleBinding, "roleRef", "cannot change roleRef"},
    FrozenField{kinds::kClusterRoleBinding, "roleRef", "cannot change roleRef"},
};

Rejection check_change(const Json& live, const Json& object) {
  const ObjectKey key = key_of(object);
  for (const auto& [kind, field, problem] : kFrozenFields) {
    if (key == kind && at(live, field) != at(object, field)) return invalid_field(key, field, problem);
  }
  for (const std::string& stored : strings_at(object, "status.storedVersions")) {
    const auto is_it = [&](const Json& version) { return text_at(version, "name") == stored; };
    if (std::ranges::none_of(items_at(object, "spec.versions"), is_it)) {
      return invalid_field(key, "status.storedVersions",
                           format("\"{}\": must appear in spec.versions", stored));
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_serving(const Json& workload) {
  return !is_terminating(workload) && (integer_at(workload, "status.readyReplicas") > 0 ||
                                       integer_at(workload, "status.numberReady") > 0 ||
                                       text_at(condition(workload, "Ready"), "status") == "True");
}

bool has_backend(const Store& store, std::string_view ns, std::string_view service) {
  const Selector selector =
      Selector::from_labels(at(store.get(kinds::kService.key(ns, service)), "spec.selector"));
  if (selector.empty()) return false;
  for (const KnownKind& kind : {kinds::kDeployment, kinds::kStatefulSet, kinds::kDaemonSet, kinds::kPod}) {
    for (const Stored& workload : store.all_of(kind.group_kind())) {
      if (text_at(*workload, "metadata.namespace") == ns && is_serving(*workload) &&
          selector.matches(pod_labels(*workload))) {
        return true;
      }
    }
  }
  return false;
}

Rejection call_webhooks(const Store& store, const Json& object, std::string_view operation) {
  if (key_of(object).group == kinds::kValidatingWebhooks.group) return std::nullopt;
  for (const KnownKind& kind : {kinds::kMutatingWebhooks, kinds::kValidatingWebhooks}) {
    for (const Stored& configuration : store.all_of(kind.group_kind())) {
      for (const Json& webhook : items_at(*configuration, "webhooks")) {
        const std::string_view ns = text_at(webhook, "clientConfig.service.namespace");
        const std::string_view service = text_at(webhook, "clientConfig.service.name");
        if (service.empty() || text_at(webhook, "failurePolicy") == "Ignore") continue;
        if (!intercepts(store, webhook, object, operation) || has_backend(store, ns, service)) continue;
        return status_response(
            500,
            format("Internal error occurred: failed calling webhook \"{0}\": failed to call webhook: Post "
                   "\"https://{1}.{2}.svc:443/?timeout=10s\": no endpoints available for service \"{1}\"",
                   text_at(webhook, "name"), service, ns),
            "InternalError");
      }
    }
  }
  return std::nullopt;
}

Rejection admit(const Store& store, const Json& live, const Json& object) {
  const bool is_new = live.is_null();
  if (auto refusal = is_new ? check_home(store, key_of(object)) : check_change(live, object)) return refusal;
  return call_webhooks(store, object, is_new ? "CREATE" : "UPDATE");
}

}  // namespace keelson::test::fake
