#pragma once

#include <optional>
#include <string_view>

#include "cluster/error.hpp"
#include "manifest/catalog.hpp"
#include "manifest/object.hpp"

// What an object's past leaves in the way of its manifest. All pure.
namespace keelson::engine {

// A merge patch that clears the defaults and edits which `error` blames; null if it blames none.
Json patch_for_blocking_defaults(const Json& manifest, const Json& live, const cluster::Error& error,
                                 bool overrides_others);

// A merge patch that records each owner of fields at a version which is served.
Json patch_for_lost_versions(const Json& live, const Catalog& served);

// Spells out what the server would otherwise fill in from the old object, and leaves out a blank that it
// keeps filled. The metadata of `live` is enough.
void settle_blanks(Json& body, const Json& live, std::string_view manager);

// Whether `body` gives up a cluster IP that an installer had set. The metadata of `live` is enough.
bool drops_cluster_ip(const Json& body, const Json& live, std::string_view manager);

// The refusal that the server owes for a change which it would accept, and not make.
std::optional<cluster::Error> ignored_change(const Json& body, const Json& live, std::string_view manager);

}  // namespace keelson::engine
