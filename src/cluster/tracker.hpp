#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>

#include "cluster/watch.hpp"

namespace keelson::cluster {

// Return true when the wait is over. With Deleted, `object` is its last known state. It must not wait itself.
using IsOver = std::function<bool(Change, const Json& object)>;

// Waits on single objects. Those of one resource and namespace share a watch, which starts where the caller's
// knowledge ends: nothing is listed, so the cost does not grow with what else the cluster holds.
class Tracker {
 public:
  // News of the `expected` objects is kept until they are waited on, as an event can outrun the reply to our
  // own write. News of any other is dropped, so a later wait on that may need a watch of its own.
  explicit Tracker(Api& api, std::set<ObjectKey> expected = {}) : api_(api), expected_(std::move(expected)) {}

  // Shows `is_over` the state `seen`, then later states, which lack managedFields and CRD schemas.
  // If `seen` is null the object is fetched first, and its absence is shown as Deleted.
  Reply<> until(const Target& target, Json seen, const IsOver& is_over, Detail detail = Detail::Whole);

  // How many objects the shared watches hold.
  std::size_t objects_held() const;

 private:
  struct Stream;

  bool share(const Query& query, const std::string& name, Json& seen, const IsOver& is_over);
  Reply<> watch_alone(const Target& target, Detail detail, Json& seen, const IsOver& is_over);

  Api& api_;
  std::set<ObjectKey> expected_;
  std::map<std::pair<std::string, Detail>, std::weak_ptr<Stream>> streams_;
};

// Drops what is large and says nothing about health.
void slim_down(Json& object);

}  // namespace keelson::cluster
