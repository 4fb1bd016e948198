#include "sources/lock/cache.hpp"

#include <system_error>

#include "base/encoding.hpp"
#include "sources/files.hpp"

namespace keelson::sources {

Cache Cache::of_user() {
  const os::Path within = "keelson/downloads";
  if (const auto caches = os::environment("XDG_CACHE_HOME")) return Cache{*caches / within};
  const auto home = os::environment("HOME");
  return Cache{home ? *home / os::Path{".cache"} / within : os::Path{}};
}

std::optional<std::string> Cache::find(const std::string& sha256) const {
  if (folder_.empty()) return std::nullopt;
  auto bytes = os::read_file(folder_ / sha256, kLargestInput);
  if (!bytes || sha256_hex(*bytes) != sha256) return std::nullopt;
  return std::move(*bytes);
}

Result<> Cache::keep(std::string_view bytes) const {
  if (folder_.empty()) {
    return Diagnostic{.code = "unwritable-file",
                      .message = "there is no cache, as neither XDG_CACHE_HOME nor HOME is set"};
  }
  std::error_code ignored;
  std::filesystem::create_directories(folder_, ignored);
  // It may have taken a password to fetch.
  return os::write_file(folder_ / sha256_hex(bytes), bytes, os::Access::Private);
}

}  // namespace keelson::sources
