#pragma once

#include "manifest/object.hpp"

// The parts that objects play in a removal.
namespace keelson::graph {

bool goes_last(const ObjectKey& key);
bool is_custom(const ObjectKey& key);

// An operator may have to release it: it is a custom resource, or has a finalizer that is not Kubernetes'
// own.
bool is_operated(const Object& object);

// Only its metadata is known, so it could name anything.
bool is_opaque(const Object& object);

// What a workload runs with, and what a finalizer may read, call or act as.
bool is_support(const ObjectKey& key);

}  // namespace keelson::graph
