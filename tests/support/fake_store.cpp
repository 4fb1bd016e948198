#include "support/fake_store.hpp"

#include <string>
#include <utility>

#include "cluster/resources.hpp"
#include "manifest/kinds.hpp"

namespace keelson::test::fake {
namespace {

// Namespaces and CRDs stay until their controller has emptied them.
bool is_held(const Json& object) {
  const ObjectKey key = key_of(object);
  return !items_at(object, "metadata.finalizers").empty() || key == kinds::kNamespace || key == kinds::kCrd;
}

bool is_established(const Json& crd) { return text_at(condition(crd, "Established"), "status") == "True"; }

Catalog built_in_kinds() {
  using namespace cluster::resources;
  const std::string rbac = "rbac.authorization.k8s.io";
  const std::string admission = "admissionregistration.k8s.io";
  Catalog catalog;
  for (const Resource& resource :
       {kNamespaces, kNodes, kPods, kEvents, kSecrets, kConfigMaps, kServices, kServiceAccounts, kClaims,
        kReplicaSets, kAutoscalers, kLeases, kEndpointSlices, kStorageClasses, kCrds, kApiServices,
        kValidatingWebhooks, kMutatingWebhooks}) {
    catalog.add(resource);
  }
  catalog.add({"", "v1", "PersistentVolume", "persistentvolumes", false});
  catalog.add({"", "v1", "ResourceQuota", "resourcequotas"});
  catalog.add({"apps", "v1", "Deployment", "deployments"});
  catalog.add({"apps", "v1", "StatefulSet", "statefulsets"});
  catalog.add({"apps", "v1", "DaemonSet", "daemonsets"});
  catalog.add({"batch", "v1", "Job", "jobs"});
  catalog.add({"batch", "v1", "CronJob", "cronjobs"});
  catalog.add({"networking.k8s.io", "v1", "Ingress", "ingresses"});
  catalog.add({"networking.k8s.io", "v1", "NetworkPolicy", "networkpolicies"});
  catalog.add({"policy", "v1", "PodDisruptionBudget", "poddisruptionbudgets"});
  catalog.add({"scheduling.k8s.io", "v1", "PriorityClass", "priorityclasses", false});
  catalog.add({rbac, "v1", "Role", "roles"});
  catalog.add({rbac, "v1", "RoleBinding", "rolebindings"});
  catalog.add({rbac, "v1", "ClusterRole", "clusterroles", false});
  catalog.add({rbac, "v1", "ClusterRoleBinding", "clusterrolebindings", false});
  catalog.add({admission, "v1", "ValidatingAdmissionPolicy", "validatingadmissionpolicies", false});
  catalog.add(
      {admission, "v1", "ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings", false});
  return catalog;
}

}  // namespace

void Store::update_catalog() {
  static const Catalog kBuiltIn = built_in_kinds();
  catalog_ = kBuiltIn;
  for (const Stored& crd : all_of(kinds::kCrd.group_kind())) {
    if (is_established(*crd)) catalog_.define(*crd);
  }
  resources_.clear();
  for (const Resource& kind : catalog_.preferred()) {
    for (const std::string& version : catalog_.versions_of(kind.group_kind())) {
      resources_.push_back(*catalog_.find(kind.group_kind(), version));
    }
  }
}

const Json& Store::get(const ObjectKey& key) const {
  static const Json kNothing;
  const auto found = objects_.find(key);
  return found == objects_.end() ? kNothing : *found->second;
}

std::vector<Stored> Store::all_of(const GroupKind& kind) const {
  std::vector<Stored> found;
  for (auto next = objects_.lower_bound({kind.group, kind.kind});
       next != objects_.end() && next->first.group_kind() == kind; ++next) {
    found.push_back(next->second);
  }
  return found;
}

const Json& Store::put(Json object) {
  if (const Json& live = get(key_of(object)); object == live) return live;
  const bool is_released = is_terminating(object) && !is_held(object);
  return record(std::move(object), is_released);
}

Json Store::request_removal(const ObjectKey& key) {
  Json object = get(key);
  if (object.is_null() || is_terminating(object)) return object;
  if (!is_held(object)) {
    erase(key);
    return {};
  }
  make_at(object, "metadata.deletionTimestamp") = format_time(loop_.wall_time());
  if (key == kinds::kNamespace) make_at(object, "status.phase") = "Terminating";
  return put(std::move(object));
}

void Store::erase(const ObjectKey& key) {
  if (objects_.contains(key)) record(get(key), true);
}

const Json& Store::record(Json object, bool removed) {
  const ObjectKey key = key_of(object);
  make_at(object, "metadata.resourceVersion") = std::to_string(history_.size() + 1);
  const auto after = std::make_shared<const Json>(std::move(object));
  const Stored before = std::exchange(objects_[key], after);
  history_.push_back({key, before, after, removed, loop_.now()});
  if (removed) objects_.erase(key);

  if (key == kinds::kCrd && (is_established(*after) || (before && is_established(*before)))) update_catalog();
  changed_.notify_all();
  return *after;
}

}  // namespace keelson::test::fake
