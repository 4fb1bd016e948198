#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>

#include "cluster/api.hpp"

namespace keelson::modules {

// An object as a listing or a watch showed it. It is text because that takes a fifth of the memory.
struct Sighting {
  ObjectKey key;
  std::string uid, version, api_version;
  std::string text;
  bool is_gone = false;
};

// One watch for each query, for as long as anybody subscribes to it. It holds no objects: each subscriber
// lists for itself, and keeps only what it needs.
class SharedWatches {
 public:
  explicit SharedWatches(cluster::Api& api) : api_(api) {}

 private:
  friend class Subscription;
  struct Watch;
  using Key = std::tuple<Resource, std::string, std::string, std::string, cluster::Detail>;

  std::shared_ptr<Watch> watch_for(const cluster::Query& query);

  cluster::Api& api_;
  std::map<Key, std::weak_ptr<Watch>> watches_;
};

// For one task, which calls list(), then next() until that gives null, then list() again.
class Subscription {
 public:
  Subscription(SharedWatches& watches, const cluster::Query& query);
  ~Subscription();
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;

  // Visits what exists, until `visit` returns false. It may wait.
  cluster::Reply<> list(const std::function<bool(const Sighting&)>& visit);

  // Waits for the next change since the listing. Null if some may have been missed.
  std::shared_ptr<const Sighting> next();

 private:
  friend struct SharedWatches::Watch;

  std::shared_ptr<SharedWatches::Watch> watch_;
  std::deque<std::shared_ptr<const Sighting>> changes_;
  std::optional<long long> listed_version_;
  bool is_current_ = false;  // The watch has not broken off since the listing began.
};

}  // namespace keelson::modules
