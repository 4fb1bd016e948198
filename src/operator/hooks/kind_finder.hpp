#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>

#include "cluster/api.hpp"

namespace keelson::modules {

// Finds the resources that hooks name. Answers are remembered for a while, but not that a kind is missing.
class KindFinder {
 public:
  explicit KindFinder(cluster::Api& api) : api_(api) {}

  // `kind` is a kind, a plural or a short name, in any case. Without `api_version` it gives the preferred
  // version, and Kubernetes' own groups come first.
  Result<Resource> find(const std::string& api_version, const std::string& kind);

  // The same, whatever is remembered.
  Result<Resource> find_afresh(const std::string& api_version, const std::string& kind);

 private:
  struct Answer {
    Resource resource;
    Instant expires;
  };

  Result<std::optional<Resource>> look_in_version(const std::string& api_version, const std::string& name);
  Result<std::optional<Resource>> look_everywhere(const std::string& name);

  cluster::Api& api_;
  std::map<std::pair<std::string, std::string>, Answer> answers_;
};

// In the discovery document of one group version. `name` is in lower case. Pure.
std::optional<Resource> resource_named(const Json& discovery, std::string_view api_version,
                                       const std::string& name);

}  // namespace keelson::modules
