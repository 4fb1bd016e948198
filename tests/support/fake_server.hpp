#pragma once

#include <cstddef>
#include <vector>

#include "support/fake_http.hpp"
#include "support/fake_store.hpp"

namespace keelson::test::fake {

// The verbs, except watch, for resources that are served. They take no time.
class Server {
 public:
  Server(Loop& loop, Store& store) : loop_(loop), store_(store) {}

  cluster::Response answer(const Call& call);

  // Stores an object as it is, status included, asking no admission. It sets only what the server must.
  void put_directly(Json object);

  void expire_listings();

 private:
  struct Listing {
    std::size_t version = 0;
    std::vector<Stored> items;
    bool expired = false;
  };

  cluster::Response list(const Call& call);
  cluster::Response write(const Call& call);
  cluster::Response remove(const Call& call);
  Result<Json, cluster::Response> propose(const Call& call, const Json& live) const;
  void complete(Json& object, const Json& live);

  Loop& loop_;
  Store& store_;
  std::vector<Listing> listings_;  // A continue token is an index here, and an offset.
  std::size_t serial_ = 0;
};

}  // namespace keelson::test::fake
