#pragma once

#include <string>

#include "base/json.hpp"
#include "cluster/cluster.hpp"

namespace keelson::test::fake {

struct Writer {
  std::string manager, api_version, time;
  bool force = false;
};

// Server-side apply without schemas: maps merge key by key, and every list is atomic. `live` may be null.
Result<Json, cluster::Response> apply_fields(const Json& live, const Json& sent, const Writer& writer);

// Gives the writer every field in which `updated` differs from `live`.
Json track_update(const Json& live, Json updated, const Writer& writer);

}  // namespace keelson::test::fake
