#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "os/files.hpp"

namespace keelson::sources {

// Downloads by their SHA-256. An entry appears whole and is checked when read, so runs share it unlocked.
class Cache {
 public:
  // Under $XDG_CACHE_HOME, or else ~/.cache. With neither, it holds nothing.
  static Cache of_user();
  explicit Cache(os::Path folder) : folder_(std::move(folder)) {}

  // None if it is missing or damaged.
  std::optional<std::string> find(const std::string& sha256) const;
  Result<> keep(std::string_view bytes) const;

 private:
  os::Path folder_;
};

}  // namespace keelson::sources
