#include "schema/built_in.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace keelson::schema {
namespace {

struct BuiltInKind {
  std::string_view api_version, kind, plural;
  bool namespaced = false;
  bool listable = false;
  int first_minor = 0;
  int last_minor = 0;
};

// A kind's preferred version comes first.
constexpr auto kBuiltInKinds = std::to_array<BuiltInKind>({
#include "schema/built_in_kinds.inc"
});

}  // namespace

KubeVersion oldest_known_version() {
  return {std::ranges::min(kBuiltInKinds, {}, &BuiltInKind::first_minor).first_minor};
}

KubeVersion newest_known_version() {
  return {std::ranges::max(kBuiltInKinds, {}, &BuiltInKind::last_minor).last_minor};
}

Result<KubeVersion> parse_kube_version(std::string_view text) {
  if (text.empty()) return newest_known_version();
  const auto parts = split(text.substr(text.starts_with('v') ? 1 : 0), '.');
  const long long minor = parts.size() >= 2 && parts[0] == "1" ? parse_integer(parts[1]).value_or(-1) : -1;
  constexpr long long kImplausibleMinor = 1000;
  if (minor < 0 || minor >= kImplausibleMinor) {
    return Diagnostic{.code = "bad-kube-version",
                      .message = format("`{}` is not a release of Kubernetes", text),
                      .help = format("write it as in {}", newest_known_version().text())};
  }
  const KubeVersion version{static_cast<int>(minor)};
  if (version < oldest_known_version()) {
    return Diagnostic{.code = "bad-kube-version",
                      .message = format("keelson does not know the APIs of Kubernetes {}", version.text()),
                      .help = format("name {} or later", oldest_known_version().text())};
  }
  return version;
}

Catalog built_in_catalog(KubeVersion version) {
  const int minor = std::min(version, newest_known_version()).minor;
  Catalog catalog;
  for (const BuiltInKind& row : kBuiltInKinds) {
    if (minor < row.first_minor || minor > row.last_minor) continue;
    catalog.add({.group = std::string{group_of(row.api_version)},
                 .version = std::string{version_of(row.api_version)},
                 .kind = std::string{row.kind},
                 .plural = std::string{row.plural},
                 .namespaced = row.namespaced,
                 .listable = row.listable});
  }
  return catalog;
}

std::optional<KubeVersion> first_served_in(const GroupKind& kind, std::string_view version) {
  for (const BuiltInKind& row : kBuiltInKinds) {
    if (row.kind == kind.kind && group_of(row.api_version) == kind.group &&
        version_of(row.api_version) == version) {
      return KubeVersion{row.first_minor};
    }
  }
  return std::nullopt;
}

}  // namespace keelson::schema
