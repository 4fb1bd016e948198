#include "graph/references.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "base/text.hpp"
#include "check/rules.hpp"
#include "graph/removal_classes.hpp"
#include "manifest/namespaces.hpp"

namespace keelson::check {
namespace {

constexpr KnownKind kIngress{"networking.k8s.io", "Ingress"};
constexpr KnownKind kPriorityClass{"scheduling.k8s.io", "PriorityClass"};

bool is_in_every_cluster(const ObjectKey& key) {
  if (key == kinds::kNamespace) return is_system_namespace(key);
  if (key == kinds::kServiceAccount) return key.name == "default";
  if (key == kinds::kConfigMap) return key.name == "kube-root-ca.crt";
  if (key == kinds::kService) return key.ns == "default" && key.name == "kubernetes";
  return key == kPriorityClass && key.name.starts_with("system-");
}

// What the bundle's own objects are likely to make: a neighbour that may create such objects does, and so
// does a custom resource that names one, as an ExternalSecret does.
class LikelyMade {
 public:
  explicit LikelyMade(const Subject& subject) : subject_{subject} {
    for (const Object& object : subject.bundle.objects()) {
      if (is_workload(object.key)) {
        workloads_[object.key.ns].push_back(&object);
      } else if (graph::is_custom(object.key)) {
        mentioned_.emplace(object.key.ns, object.key.name);
        add_mentions(object.key.ns, at(object.body, "spec"));
      }
    }
  }

  bool has(const ObjectKey& key) {
    const Resource* resource = subject_.prepared.catalog.find(key.group_kind());
    // Most operators may create accounts and Services, but for their operands: a bundle brings its own.
    if (key.ns.empty() || resource == nullptr || key == kinds::kService || key == kinds::kServiceAccount)
      return false;
    const bool holds_data = key == kinds::kSecret || key == kinds::kConfigMap;
    if (holds_data && mentioned_.contains({key.ns, key.name})) return true;
    const auto [creatable, is_new] = creatable_.try_emplace({key.group_kind(), key.ns});
    if (is_new) {
      const graph::Access create{
          .verb = "create", .group = key.group, .resource = resource->plural, .ns = key.ns};
      creatable->second = std::ranges::any_of(
          workloads_[key.ns], [&](const Object* workload) { return subject_.rbac.may(*workload, create); });
    }
    return creatable->second;
  }

 private:
  void add_mentions(std::string_view ns, const Json& value) {
    if (value.is_string()) mentioned_.emplace(ns, text_at(value));
    for (const Json& item : items_at(value)) add_mentions(ns, item);
    for (const auto& entry : members_at(value)) add_mentions(ns, entry.value());
  }

  const Subject& subject_;
  std::map<std::string, std::vector<const Object*>> workloads_;
  std::set<std::pair<std::string_view, std::string_view>> mentioned_;  // Namespaces and names.
  std::map<std::pair<GroupKind, std::string>, bool> creatable_;
};

using References = std::vector<graph::Reference>;

void add_workload_references(const Object& workload, References& found) {
  found.push_back({graph::account_of(workload), "serviceAccountName"});
  for (graph::Reference& reference : graph::references_of(workload)) {
    // Storage and runtime classes belong to whoever runs the cluster.
    const ObjectKey& target = reference.target;
    if (!reference.optional && (target.group.empty() || target == kPriorityClass)) {
      found.push_back(std::move(reference));
    }
  }
}

void add_ingress_references(const Object& ingress, References& found) {
  const auto add = [&](const Json& backend) {
    const auto name = text_at(backend, "service.name");
    if (!name.empty()) found.push_back({kinds::kService.key(ingress.key.ns, name), "backend.service"});
  };
  add(at(ingress.body, "spec.defaultBackend"));
  for (const Json& rule : items_at(ingress.body, "spec.rules")) {
    for (const Json& path : items_at(rule, "http.paths")) {
      // The AWS Load Balancer Controller's way to name an action, where a Service would stand.
      if (text_at(path, "backend.service.port.name") != "use-annotation") add(at(path, "backend"));
    }
  }
}

// Binding another project's account is usual. It is a slip where the bundle runs Pods, or has a namesake.
void add_subject_references(const graph::Bundle& bundle, const Object& binding, References& found) {
  for (const Json& entry : items_at(binding.body, "subjects")) {
    if (text_at(entry, "kind") != "ServiceAccount") continue;
    const auto ns = text_at(entry, "namespace");
    const ObjectKey account =
        kinds::kServiceAccount.key(ns.empty() ? binding.key.ns : ns, text_at(entry, "name"));
    if (bundle.find(account)) continue;
    const auto is_neighbour = [&](ObjectId id) {
      return bundle[id].key.ns == account.ns && account.ns != "kube-system";
    };
    const auto is_namesake = [&](ObjectId id) { return bundle[id].key.name == account.name; };
    if (std::ranges::any_of(bundle.workloads(), is_neighbour) ||
        std::ranges::any_of(bundle.of_kind(kinds::kServiceAccount), is_namesake)) {
      found.push_back({account, "subjects"});
    }
  }
}

References named_by(const Subject& subject, const Object& object) {
  References found;
  if (!object.key.ns.empty() && object.key.ns != subject.assumptions.ns) {
    found.push_back({kinds::kNamespace.key("", object.key.ns), "metadata.namespace"});
  }
  const auto add_call = [&](const std::optional<ObjectKey>& service, std::string field) {
    if (service) found.push_back({*service, std::move(field)});
  };
  if (is_workload(object.key)) add_workload_references(object, found);
  if (object.key == kIngress) add_ingress_references(object, found);
  if (graph::is_binding(object.key)) add_subject_references(subject.bundle, object, found);
  if (object.key == kinds::kCrd) add_call(graph::conversion_service(object.body), "spec.conversion");
  if (object.key == kinds::kApiService)
    add_call(graph::called_service(at(object.body, "spec")), "spec.service");
  for (const graph::AdmissionCheck& webhook : graph::admission_checks_of(object, subject.bundle)) {
    add_call(webhook.service, "clientConfig.service");
  }
  return found;
}

std::string cure_for_lack(const graph::Bundle& bundle, const ObjectKey& target) {
  if (target == kinds::kNamespace) {
    return format("add it to the bundle; if users create it, pass -n {}", target.name);
  }
  std::vector<std::string> neighbours;
  for (const ObjectId id : bundle.of_kind({target.group, target.kind})) {
    const ObjectKey& key = bundle[id].key;
    if (key.name == target.name) {
      return format("the bundle has one in {}: make the namespaces agree, or pass -n {} if users do", key.ns,
                    target.ns);
    }
    if (key.ns == target.ns) neighbours.push_back(key.name);
  }
  const auto meant = closest(target.name, neighbours);
  return format("{}add it to the bundle, or declare what has it with --requires PATH",
                meant ? format("write `{}` if that is meant; otherwise ", *meant) : "");
}

}  // namespace

std::vector<Lack> lacks_of(const Subject& subject) {
  std::map<ObjectKey, Lack> absent;
  for (ObjectId id = 0; id < subject.bundle.size(); ++id) {
    for (const graph::Reference& reference : named_by(subject, subject.bundle[id])) {
      const ObjectKey& target = reference.target;
      if (subject.bundle.find(target) || is_in_every_cluster(target)) continue;
      ObjectIds& users = absent.try_emplace(target, Lack{target, {}, reference.field}).first->second.users;
      if (users.empty() || users.back() != id) users.push_back(id);
    }
  }
  std::vector<Lack> lacks;
  if (absent.empty()) return lacks;
  LikelyMade likely_made{subject};
  for (auto& [target, lack] : absent) {
    if (!subject.bundle.certificate_for(target) && !likely_made.has(target)) {
      lacks.push_back(std::move(lack));
    }
  }
  return lacks;
}

Diagnostics check_references(const Subject& subject) {
  Diagnostics findings;
  for (const auto& [target, users, field] : lacks_of(subject)) {
    if (subject.prerequisites.find(target) || subject.prerequisites.certificate_for(target)) continue;
    const Object& first = subject.bundle[users.front()];
    Diagnostic finding{.severity = Severity::Warning,
                       .code = "missing-reference",
                       .message = format("{} is not in the bundle, but {} names it in {}", to_string(target),
                                         to_string(first.key), field),
                       .where = first.where,
                       .help = cure_for_lack(subject.bundle, target)};
    if (users.size() > 1) {
      finding.notes.push_back("also named by " +
                              some_objects(subject.bundle, {users.begin() + 1, users.end()}));
    }
    findings.push_back(std::move(finding));
  }
  return findings;
}

}  // namespace keelson::check
