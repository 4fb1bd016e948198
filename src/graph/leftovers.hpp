#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/catalog.hpp"
#include "manifest/object.hpp"

// The kinds that a bundle uses and does not supply. `catalog` is what a cluster serves, with the bundle's
// CRDs laid over it.
namespace keelson::graph {

// A note on those that the cluster happens to serve, since a fresh one would not.
std::optional<Diagnostic> note_leftovers(const Objects& objects, const Catalog& catalog,
                                         const std::vector<std::string>& expected_groups);

// Takes the instances of those that it does not serve out of `objects`, and returns them. A kind that is
// served at another version is not missing: it may have instances, which leaving out would prune.
Objects take_out_missing(Objects& objects, const Catalog& catalog,
                         const std::vector<std::string>& expected_groups);

}  // namespace keelson::graph
