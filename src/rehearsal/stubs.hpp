#pragma once

#include <set>
#include <string>
#include <vector>

#include "manifest/catalog.hpp"
#include "manifest/object.hpp"

// Standing in for what only a running image would do. All pure.
namespace keelson::rehearsal {

struct Stubs {
  Objects objects;                      // To be applied before the bundle.
  std::set<GroupKind> unservable;       // Kinds of aggregated APIs, whose instances must be left out.
  std::vector<std::string> finalizers;  // That an operator would release.
  std::vector<std::string> not_proven;
};

// `namespaces` are those that exist.
Stubs stubs_for(const Objects& bundle, const Catalog& served, const std::string& default_ns,
                std::set<std::string> namespaces, const std::vector<std::string>& expected_groups);

}  // namespace keelson::rehearsal
