#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "keelson/diagnostic.hpp"
#include "manifest/catalog.hpp"

// What a fresh cluster serves, known without one.
namespace keelson::schema {

// A release of Kubernetes 1. Patch releases serve the same APIs.
struct KubeVersion {
  int minor = 0;
  std::string text() const { return "1." + std::to_string(minor); }
  auto operator<=>(const KubeVersion&) const = default;
};

KubeVersion oldest_known_version();
KubeVersion newest_known_version();

// Takes "1.30", "v1.30.3" or "1.30.3-eks-1"; the empty text is the newest known release. One that is older
// than any known is an error.
Result<KubeVersion> parse_kube_version(std::string_view text);

// The kinds that are served with default feature gates. A release newer than any known is taken to serve what
// the newest does.
Catalog built_in_catalog(KubeVersion version = newest_known_version());

// The oldest known release that serves this kind at this version.
std::optional<KubeVersion> first_served_in(const GroupKind& kind, std::string_view version);

}  // namespace keelson::schema
