#pragma once

#include <optional>
#include <string>
#include <utility>

#include "sources/charts/helm_program.hpp"
#include "sources/lock/cache.hpp"
#include "sources/lock/lock_file.hpp"

namespace keelson::sources {

// Whether its bytes come from a URL, a chart repository or a registry.
bool is_download(const Source& source);

// None if there is no such file.
Result<std::optional<Lock>> read_lock(const std::string& file);

// Gets the bytes of a run's files and charts. With a lock, a download is the pinned one or none.
class Downloads {
 public:
  Downloads(os::Runtime& runtime, Helm& helm, std::optional<Lock> lock = {}, Cache cache = Cache::of_user())
      : runtime_(runtime), helm_(helm), lock_(std::move(lock)), cache_(std::move(cache)) {}

  // Of a file, standard input, a URL, or a chart's archive.
  Result<std::string> fetch(const Source& source) const;

  // Past the lock and the cache.
  Result<std::string> fetch_anew(const Source& source) const;

 private:
  Result<std::string> fetch_pinned(Source source, const Pin& pin, const std::string& lock_file) const;

  os::Runtime& runtime_;
  Helm& helm_;
  std::optional<Lock> lock_;
  Cache cache_;
};

}  // namespace keelson::sources
