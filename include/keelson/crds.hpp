#pragma once

#include <string>

#include "keelson/bundle.hpp"
#include "keelson/crd_report.hpp"

// What can be done about CRDs and old API versions without a cluster. Client has the rest.
namespace keelson {

CrdReport compare_crds(const Bundle& from, const Bundle& to);

struct ConvertedBundle {
  std::string yaml;
  Diagnostics warnings;  // One for each object that was converted.
};

// Brings removed API versions up to date. Fails if some object has no faithful conversion.
Result<ConvertedBundle, Diagnostics> convert_removed_versions(const Bundle& bundle);

}  // namespace keelson
