#pragma once

#include "manifest/object.hpp"

namespace keelson::schema {

// Rewrites what the server would accept on create but rejects, or handles badly, in a server-side apply.
// `crd` is the v1 definition of a custom resource; null for other kinds, and when it is not known.
Diagnostics normalise(Object& object, const Json& crd);

// Whether normalise would do better by this object if it had the CRD. Seldom true.
bool wants_definition(const Object& object);

// The step of normalise that leaves one entry per key in each list that the server merges by key.
Diagnostics remove_repeated_list_keys(Object& object);

}  // namespace keelson::schema
