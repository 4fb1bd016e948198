#pragma once

#include "cluster/api.hpp"

namespace keelson::cluster {

// What the server serves now. A group whose backend is down is marked unknown; it is no error.
Result<Catalog> discover(Api& api);

// For deciding what to remove, where a kind that is left out would pass for one that has no objects: a server
// that is starting lists only some. It costs one more round trip.
Result<Catalog> discover_once_ready(Api& api);

// What one group version serves; nothing, if it is not served itself.
Reply<std::vector<Resource>> discover_version(Api& api, std::string_view api_version);

}  // namespace keelson::cluster
