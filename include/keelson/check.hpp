#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "keelson/diagnostic.hpp"

namespace keelson {

// Something that a bundle needs, and does not bring.
struct Need {
  enum class Type { Kind, Object, Kubernetes };
  Type type = Type::Kind;
  std::string name;      // "Certificate.cert-manager.io/v1", "Secret shop/tls" or "1.30".
  std::string provider;  // The project that defines a well-known kind; else empty.
  Location where;        // Of the first object that needs it.
  bool is_new = false;   // The earlier release, if one was given, did without it.
};

struct CheckReport {
  std::string kube_version;  // The release that was assumed.
  std::size_t objects = 0;
  Diagnostics findings;  // Errors, then warnings, then notes; each in the order of the input.
  std::vector<Need> needs;

  std::size_t count(Severity severity) const {
    std::size_t found = 0;
    for (const Diagnostic& finding : findings) found += finding.severity == severity ? 1 : 0;
    return found;
  }
  bool passed() const { return count(Severity::Error) == 0; }
};

}  // namespace keelson
