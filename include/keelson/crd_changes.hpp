#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace keelson {

// What a change to a CRD can do to the instances and clients that exist, from least to worst.
enum class Risk { Harmless, MayReject, LosesData };

// "harmless", "may-reject", "loses-data"
std::string_view to_string(Risk risk);

struct CrdChange {
  Risk risk = Risk::Harmless;
  std::string type;  // Stable and kebab-case, such as "field-removed"; docs/crds.md lists them.
  std::vector<std::string> versions;  // Empty if it concerns the whole CRD.
  std::string path;                   // "spec.rules[].weights.*"; empty if it concerns no field.
  std::string message;
  bool operator==(const CrdChange&) const = default;
};

using CrdChanges = std::vector<CrdChange>;

// "v1, v1beta1: spec.colour: field removed"
std::string to_string(const CrdChange& change);

}  // namespace keelson
