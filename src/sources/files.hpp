#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/reader.hpp"
#include "os/files.hpp"
#include "sources/sops/sops.hpp"

namespace keelson::sources {

// The most that one file, download or stream may hold.
inline constexpr std::size_t kLargestInput = 256 * os::kMebibyte;

void append(Manifests& all, Manifests more);
bool has_errors(const Manifests& manifests);

bool is_url(std::string_view location);

// Safe to show: a URL loses its credentials and query.
std::string shown_name(const std::string& location);

// The bytes of a file, of a URL, or of standard input for "-".
Result<std::string> fetch(os::Runtime& runtime, const std::string& location);

Result<> verify_checksum(std::string_view bytes, std::string_view sha256, std::string_view name);

// A file of any name, or a folder's .yaml, .yml and .json files in the order of their names.
std::vector<Result<os::Path>> manifest_files(const os::Path& path, bool recursive);

// Reads those.
Manifests read_path(os::Runtime& runtime, Sops& sops, const os::Path& path, bool recursive, Keep keep);

}  // namespace keelson::sources
