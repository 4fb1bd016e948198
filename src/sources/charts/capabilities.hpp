#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/catalog.hpp"

namespace keelson::sources {

// The APIs that a chart is told of: those of the cluster as it will be once the run is over.
class Capabilities {
 public:
  Capabilities() = default;
  explicit Capabilities(const Catalog& served);

  // Takes in what a CRD or an APIService will serve. Other objects change nothing.
  void add(const Object& object);

  // What a server with these APIs answers at a path of its discovery; nothing if it has no such document.
  std::optional<Json> discovery_at(std::string_view path) const;

  // Null if it is not served.
  const Resource* find(std::string_view api_version, std::string_view plural) const;

  // The names that `.Capabilities.APIVersions` has, such as "apps/v1" and "apps/v1/Deployment".
  std::map<std::string, std::vector<std::string>> by_group() const;

  bool operator==(const Capabilities&) const = default;

 private:
  std::set<std::string> group_versions() const;
  Json group_list() const;

  std::set<Resource> resources_;
  std::set<std::string> aggregated_;  // Group versions whose kinds only their backend knows.
};

}  // namespace keelson::sources
