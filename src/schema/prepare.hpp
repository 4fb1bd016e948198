#pragma once

#include <functional>
#include <string_view>

#include "manifest/catalog.hpp"
#include "manifest/object.hpp"

namespace keelson::schema {

// A bundle in the form in which it is sent.
struct Prepared {
  Objects objects;
  Catalog catalog;          // What is served, with the bundle's CRDs laid over it.
  Diagnostics diagnostics;  // Every error and warning.
};

// Takes the namespace from an object that is known to be cluster-scoped. Any other that names none gets
// `default_ns`.
void settle_namespace(Object& object, const Catalog& catalog, std::string_view default_ns);

// Fetches the v1 CRD of a served kind; null if there is none, or it may not be read.
using DefinitionLookup = std::function<Json(const Resource&)>;

// Converts API versions that `served` has dropped, gives namespaced objects `default_ns` and takes the
// namespace from cluster-scoped ones, normalises each body for server-side apply, drops exact repeats, and
// reports different objects with one identity, and objects beyond the server's size limits.
//
// An object of an unknown kind is no error here. It is given `default_ns`, in case it needs one.
//
// `lookup` is asked, once per kind, about the rare custom resource that has nulls or a status and whose CRD
// is not in the bundle. Without an answer they are left out.
Prepared prepare(Objects objects, const Catalog& served, std::string_view default_ns,
                 const DefinitionLookup& lookup = {});

}  // namespace keelson::schema
