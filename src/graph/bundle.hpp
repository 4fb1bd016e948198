#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "graph/graph.hpp"
#include "manifest/catalog.hpp"
#include "manifest/kinds.hpp"
#include "manifest/object.hpp"

namespace keelson::graph {

using ObjectIds = std::vector<ObjectId>;

// An index over objects, which must outlive it. Every list that it gives is sorted.
class Bundle {
 public:
  explicit Bundle(const Objects& objects);

  const Objects& objects() const { return objects_; }
  const Object& operator[](ObjectId id) const { return objects_[id]; }
  std::size_t size() const { return objects_.size(); }

  std::optional<ObjectId> find(const ObjectKey& key) const;
  const std::map<GroupKind, ObjectIds>& by_kind() const { return by_kind_; }
  const ObjectIds& of_kind(const KnownKind& kind) const;
  const ObjectIds& of_kind(const KnownKind& kind, const std::string& ns) const;
  const ObjectIds& workloads() const { return workloads_; }

  std::optional<ObjectId> crd_of(const GroupKind& kind) const;
  const ObjectIds& crds_of_group(const std::string& group) const;

  // The APIService that hands the object's group and version to a backend.
  std::optional<ObjectId> api_service_of(const Object& object) const;

  // The cert-manager Certificate whose Secret this is.
  std::optional<ObjectId> certificate_for(const ObjectKey& secret) const;

  // The long-running workloads that a Service of the bundle selects.
  ObjectIds workloads_behind(const ObjectKey& service) const;

 private:
  void index(ObjectId id);

  const Objects& objects_;
  std::map<ObjectKey, ObjectId> by_key_;
  std::map<GroupKind, ObjectIds> by_kind_;
  std::map<std::pair<GroupKind, std::string>, ObjectIds> by_kind_and_namespace_;
  ObjectIds workloads_;
  std::map<GroupKind, ObjectId> crds_;
  std::map<std::string, ObjectIds> crds_by_group_;
  std::map<ObjectKey, ObjectId> certificates_;
  std::map<std::tuple<std::string, std::string, std::string>, ObjectIds> by_pod_label_;  // ns, key, value
};

// The kinds that the bundle's own CRDs define.
Catalog catalog_of(const Bundle& bundle);

void sort_unique(ObjectIds& ids);

inline void append(ObjectIds& ids, const ObjectIds& more) { ids.insert(ids.end(), more.begin(), more.end()); }

}  // namespace keelson::graph
