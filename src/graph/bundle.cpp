#include "graph/bundle.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/references.hpp"
#include "manifest/catalog.hpp"
#include "manifest/selector.hpp"

namespace keelson::graph {
namespace {

template <class Key>
const ObjectIds& all_under(const std::map<Key, ObjectIds>& index, const Key& key) {
  static const ObjectIds kNone;
  const auto found = index.find(key);
  return found == index.end() ? kNone : found->second;
}

template <class Key>
std::optional<ObjectId> one_under(const std::map<Key, ObjectId>& index, const Key& key) {
  const auto found = index.find(key);
  return found == index.end() ? std::nullopt : std::optional{found->second};
}

}  // namespace

Catalog catalog_of(const Bundle& bundle) {
  Catalog catalog;
  for (const ObjectId id : bundle.of_kind(kinds::kCrd)) catalog.define(bundle[id].body);
  return catalog;
}

void sort_unique(ObjectIds& ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
}

Bundle::Bundle(const Objects& objects) : objects_{objects} {
  for (ObjectId id = 0; id < objects.size(); ++id) index(id);
}

void Bundle::index(ObjectId id) {
  const Object& object = objects_[id];
  const ObjectKey& key = object.key;
  by_key_.emplace(key, id);
  by_kind_[key.group_kind()].push_back(id);
  by_kind_and_namespace_[{key.group_kind(), key.ns}].push_back(id);

  if (key == kinds::kCrd) {
    // A CRD cannot take over a kind of Kubernetes' own.
    const GroupKind kind = kind_defined_by(object.body);
    if (kind.group.empty() || kind == kinds::kCrd) return;
    crds_.emplace(kind, id);
    crds_by_group_[kind.group].push_back(id);
  } else if (key == kinds::kCertificate) {
    certificates_.emplace(kinds::kSecret.key(key.ns, text_at(object.body, "spec.secretName")), id);
  } else if (is_workload(key)) {
    workloads_.push_back(id);
    // Charts give their Jobs the labels of the server that the Jobs set up.
    if (key == kinds::kJob || key == kinds::kCronJob) return;
    for (const auto& entry : members_at(pod_labels(object))) {
      by_pod_label_[{key.ns, std::string{entry.key()}, string_at(entry.value())}].push_back(id);
    }
  }
}

std::optional<ObjectId> Bundle::find(const ObjectKey& key) const { return one_under(by_key_, key); }

const ObjectIds& Bundle::of_kind(const KnownKind& kind) const {
  return all_under(by_kind_, kind.group_kind());
}

const ObjectIds& Bundle::of_kind(const KnownKind& kind, const std::string& ns) const {
  return all_under(by_kind_and_namespace_, {kind.group_kind(), ns});
}

std::optional<ObjectId> Bundle::crd_of(const GroupKind& kind) const { return one_under(crds_, kind); }

const ObjectIds& Bundle::crds_of_group(const std::string& group) const {
  return all_under(crds_by_group_, group);
}

std::optional<ObjectId> Bundle::api_service_of(const Object& object) const {
  const auto id = find(kinds::kApiService.key("", format("{}.{}", object.version, object.key.group)));
  return id && called_service(at(objects_[*id].body, "spec")) ? id : std::nullopt;
}

std::optional<ObjectId> Bundle::certificate_for(const ObjectKey& secret) const {
  return one_under(certificates_, secret);
}

ObjectIds Bundle::workloads_behind(const ObjectKey& service) const {
  const auto id = find(service);
  if (!id) return {};
  const Json& wanted = at(objects_[*id].body, "spec.selector");
  const ObjectIds* fewest = nullptr;
  for (const auto& entry : members_at(wanted)) {
    const ObjectIds& labelled =
        all_under(by_pod_label_, {service.ns, std::string{entry.key()}, string_at(entry.value())});
    if (fewest == nullptr || labelled.size() < fewest->size()) fewest = &labelled;
  }
  if (fewest == nullptr) return {};
  const Selector selector = Selector::from_labels(wanted);
  ObjectIds selected = *fewest;
  std::erase_if(selected,
                [&](ObjectId workload) { return !selector.matches(pod_labels(objects_[workload])); });
  return selected;
}

}  // namespace keelson::graph
