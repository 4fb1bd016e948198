#pragma once

#include <string>

#include "cluster/api.hpp"
#include "manifest/object.hpp"

namespace keelson::sources {

// Whether a chart must have been installed, if this object of it exists. What is often made beforehand or
// shared does not tell, and of hooks only a Secret does.
bool tells_of_install(const Object& object);

// Whether any such object is on the cluster, whoever made it. `ns` is for those that name none.
Result<bool> is_installed(cluster::Api& api, const Catalog& served, const Objects& objects,
                          const std::string& ns);

}  // namespace keelson::sources
