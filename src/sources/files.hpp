#pragma once

#include <cstddef>
#include <string>

#include "manifest/reader.hpp"
#include "os/files.hpp"

namespace keelson::sources {

// The most that one file, download or stream may hold.
inline constexpr std::size_t kLargestInput = 256 * os::kMebibyte;

void append(Manifests& all, Manifests more);

// A file of any name, or a folder's .yaml, .yml and .json files in the order of their names.
Manifests read_path(os::Runtime& runtime, const os::Path& path, bool recursive, Keep keep = Keep::Text);

}  // namespace keelson::sources
