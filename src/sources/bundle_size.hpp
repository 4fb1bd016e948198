#pragma once

#include <cstddef>
#include <vector>

#include "keelson/inputs.hpp"
#include "manifest/reader.hpp"
#include "os/files.hpp"
#include "os/runtime.hpp"

namespace keelson::sources {

// Of all sources together. Both are more than one file may hold. docs/inputs.md states them.
inline constexpr std::size_t kLargestBundle = 1024 * os::kMebibyte;
inline constexpr std::size_t kMostObjects = 1'000'000;

struct BundleSize {
  std::size_t bytes = 0, objects = 0;

  void add(const Manifests& part);
  Result<> check() const;
};

// Judges the local files by their sizes and their numbers of documents, and parses none.
Result<> check_size_of_files(os::Runtime& runtime, const std::vector<Source>& sources);

// Also fails if reading was cut short at the limit.
Result<> check_size(const Manifests& bundle);

}  // namespace keelson::sources
