#pragma once

#include "cluster/api.hpp"

namespace keelson::cluster {

// What the server serves now. A group whose backend is down is marked unknown; it is no error.
Reply<Catalog> discover(Api& api);

}  // namespace keelson::cluster
