#include "schema/convert_kinds.hpp"

#include <cstdint>
#include <limits>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "schema/edit.hpp"

namespace keelson::schema {
namespace {

// How the API spells "no limit" for a revision history or a progress deadline.
constexpr std::int32_t kNoLimit = std::numeric_limits<std::int32_t>::max();

void write_old_deployment_defaults(Json& body, bool from_extensions) {
  erase_at(body, "spec.rollbackTo");
  default_field(body, "spec.revisionHistoryLimit", from_extensions ? kNoLimit : 2);
  if (!from_extensions) return;
  default_field(body, "spec.progressDeadlineSeconds", kNoLimit);
  if (text_at(body, "spec.strategy.type") == "Recreate") return;
  default_field(body, "spec.strategy.type", "RollingUpdate");
  default_field(body, "spec.strategy.rollingUpdate.maxUnavailable", 1);
  default_field(body, "spec.strategy.rollingUpdate.maxSurge", 1);
}

void convert_ingress_backend(Json* backend) {
  if (backend == nullptr) return;
  move_field(*backend, "serviceName", "service.name");
  if (const auto number = parse_integer(text_at(*backend, "servicePort"))) {
    make_at(*backend, "servicePort") = *number;
  }
  const bool named = at(*backend, "servicePort").is_string();
  move_field(*backend, "servicePort", named ? "service.port.name" : "service.port.number");
}

void convert_metric_source(Json& source) {
  move_field(source, "target", "describedObject");
  move_field(source, "metricName", "metric.name");
  move_field(source, "selector", "metric.selector");
  move_field(source, "metricSelector", "metric.selector");
  move_field(source, "targetValue", "target.value");
  move_field(source, "averageValue", "target.averageValue");
  move_field(source, "targetAverageValue", "target.averageValue");
  move_field(source, "targetAverageUtilization", "target.averageUtilization");
  const auto has = [&](std::string_view path) { return !at(source, path).is_null(); };
  const char* type = has("target.averageUtilization") ? "Utilization"
                     : has("target.averageValue")     ? "AverageValue"
                                                      : "Value";
  make_at(source, "target.type") = type;
}

}  // namespace

void convert_webhooks(Conversion& conversion) {
  std::set<std::string> names;
  for (Json& webhook : items_to_edit(conversion.object.body, "webhooks")) {
    const std::string old_name = string_at(webhook, "name");
    std::string name = old_name;
    for (int copy = 2; !names.insert(name).second; ++copy) name = format("{}.{}", copy, old_name);
    if (name != old_name) {
      make_at(webhook, "name") = name;
      conversion.caveats.push_back(format("webhooks may no longer share a name: one is now {}", name));
    }
    default_field(webhook, "failurePolicy", "Ignore");
    default_field(webhook, "matchPolicy", "Exact");
    default_field(webhook, "timeoutSeconds", 30);
    if (items_at(webhook, "admissionReviewVersions").empty()) {
      make_at(webhook, "admissionReviewVersions") = to_array({"v1beta1"});
    }
    if (!text_at(webhook, "sideEffects").starts_with("None")) {
      make_at(webhook, "sideEffects") = "NoneOnDryRun";
      conversion.caveats.push_back(
          format("webhook {} now has sideEffects: NoneOnDryRun, so it is called on dry runs too", name));
    }
  }
}

void convert_workload(Conversion& conversion) {
  Json& body = conversion.object.body;
  const ObjectKey& key = conversion.object.key;
  const JsonObject labels = members_at(body, "spec.template.metadata.labels");
  if (labels.empty() && at(body, "spec.selector").is_null()) {
    conversion.obstacle = "apps/v1 needs a selector, and the Pod template has no labels to make one from";
    return;
  }
  default_field(body, "spec.selector", JsonObject{{"matchLabels", labels}});
  if (members_at(body, "metadata.labels").empty()) make_at(body, "metadata.labels") = labels;
  erase_at(body, "spec.templateGeneration");
  if (key.kind == "Deployment") {
    write_old_deployment_defaults(body, key.group == "extensions");
  } else if (key.kind != "ReplicaSet" && text_at(body, "spec.updateStrategy.type").empty()) {
    make_at(body, "spec.updateStrategy") = JsonObject{{"type", "OnDelete"}};
    conversion.caveats.emplace_back(
        "the update strategy stays OnDelete, the old default: a Pod changes only when it is deleted");
  }
}

void convert_ingress(Conversion& conversion) {
  Json& body = conversion.object.body;
  move_field(body, "spec.backend", "spec.defaultBackend");
  convert_ingress_backend(find_at(body, "spec.defaultBackend"));
  for (Json& rule : items_to_edit(body, "spec.rules")) {
    for (Json& path : items_to_edit(rule, "http.paths")) {
      default_field(path, "pathType", "ImplementationSpecific");
      convert_ingress_backend(find_at(path, "backend"));
    }
  }
}

void convert_disruption_budget(Conversion& conversion) {
  const Json& selector = at(conversion.object.body, "spec.selector");
  if (!members_at(selector, "matchLabels").empty() || !items_at(selector, "matchExpressions").empty()) return;
  if (!take_field(conversion.object.body, "spec.selector").is_null()) {
    conversion.caveats.emplace_back(
        "its empty selector is left out: it matched no Pod, and in policy/v1 would match them all");
  }
}

void convert_autoscaler(Conversion& conversion) {
  const std::string_view target = text_at(conversion.object.body, "spec.scaleTargetRef.apiVersion");
  if (target == "extensions/v1beta1" || target.starts_with("apps/v1beta")) {
    make_at(conversion.object.body, "spec.scaleTargetRef.apiVersion") = "apps/v1";
  }
}

void convert_autoscaler_metrics(Conversion& conversion) {
  if (!annotation(conversion.object.body, "autoscaling.alpha.kubernetes.io/behavior").empty()) {
    conversion.obstacle = "its scaling behaviour is in an annotation, which autoscaling/v2 ignores";
    return;
  }
  convert_autoscaler(conversion);
  for (Json& metric : items_to_edit(conversion.object.body, "spec.metrics")) {
    for (auto& field : members_to_edit(metric)) {
      if (field.value().is_object()) convert_metric_source(field.value());
    }
  }
}

void convert_endpoint_slice(Conversion& conversion) {
  for (Json& endpoint : items_to_edit(conversion.object.body, "endpoints")) {
    const Json topology = take_field(endpoint, "topology");
    for (const auto& entry : members_at(topology)) {
      if (entry.key() == "kubernetes.io/hostname") {
        default_field(endpoint, "nodeName", entry.value());
      } else if (entry.key() == "topology.kubernetes.io/zone") {
        default_field(endpoint, "zone", entry.value());
      } else {
        conversion.obstacle =
            format("an endpoint can no longer have the topology key {}", std::string{entry.key()});
      }
    }
  }
}

void convert_signing_request(Conversion& conversion) {
  const std::string_view signer = text_at(conversion.object.body, "spec.signerName");
  if (signer.empty() || signer == "kubernetes.io/legacy-unknown") {
    conversion.obstacle =
        "spec.signerName must now name a signer, and the choice decides who trusts the result";
  }
  default_field(conversion.object.body, "spec.usages", to_array({"digital signature", "key encipherment"}));
}

void convert_access_review(Conversion& conversion) {
  move_field(conversion.object.body, "spec.group", "spec.groups");
}

void convert_priority_level(Conversion& conversion) {
  constexpr std::string_view kShares = "spec.limited.nominalConcurrencyShares";
  Json& body = conversion.object.body;
  move_field(body, "spec.limited.assuredConcurrencyShares", kShares);
  // Zero used to ask for the default, unless this annotation said otherwise.
  const Json& means_zero =
      member(at(body, "metadata.annotations"), "flowcontrol.k8s.io/v1beta3-preserve-zero-concurrency-shares");
  if (integer_at(body, kShares) == 0 && means_zero.is_null()) erase_at(body, kShares);
  if (Json* annotations = find_at(body, "metadata.annotations")) {
    erase_members_if(*annotations, [](std::string_view key, const Json&) {
      return key.ends_with("/v1beta3-preserve-zero-concurrency-shares");
    });
  }
}

}  // namespace keelson::schema
