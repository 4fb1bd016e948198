#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <vector>

#include "base/loop.hpp"
#include "manifest/catalog.hpp"

namespace keelson::test::fake {

using Stored = std::shared_ptr<const Json>;

// One write. `before` is null for a creation, and `after` is the last state of what was removed.
struct Revision {
  ObjectKey key;
  Stored before, after;
  bool removed = false;
  Instant at;
};

// The fake cluster's etcd. Resource version N is the Nth revision.
class Store {
 public:
  explicit Store(Loop& loop) : loop_(loop), changed_(loop) { update_catalog(); }

  // Null if there is none. Valid for as long as the store.
  const Json& get(const ObjectKey& key) const;
  std::vector<Stored> all_of(const GroupKind& kind) const;
  const std::map<ObjectKey, Stored>& objects() const { return objects_; }

  // Writes only if it differs. A terminating object that nothing holds any longer is removed instead.
  const Json& put(Json object);

  // Removes it, or marks it as terminating if something holds it. Returns what is left.
  Json request_removal(const ObjectKey& key);
  void erase(const ObjectKey& key);

  // The built-in kinds, and those of established CRDs.
  const Catalog& catalog() const { return catalog_; }
  // The same, each kind with its preferred version first.
  const std::vector<Resource>& resources() const { return resources_; }

  const std::vector<Revision>& history() const { return history_; }
  Signal& changed() { return changed_; }

 private:
  const Json& record(Json object, bool removed);
  void update_catalog();

  Loop& loop_;
  Signal changed_;
  std::map<ObjectKey, Stored> objects_;
  std::vector<Revision> history_;
  Catalog catalog_;
  std::vector<Resource> resources_;
};

}  // namespace keelson::test::fake
