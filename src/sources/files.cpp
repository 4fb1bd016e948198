#include "sources/files.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <system_error>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace keelson::sources {
namespace {

namespace fs = std::filesystem;

Manifests read_manifest_file(os::Runtime& runtime, const os::Path& path, Keep keep) {
  const auto bytes = os::read_file(runtime, path, kLargestInput);
  if (!bytes) return {.diagnostics = {bytes.error()}};
  return read_manifests(*bytes, path.string(), keep);
}

Result<std::vector<fs::directory_entry>> list_folder(const os::Path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator next{folder, error}, end; !error && next != end; next.increment(error)) {
    entries.push_back(*next);
  }
  if (error) {
    return Diagnostic{
        .code = "unreadable-file",
        .message = format("cannot read {}: {}", folder.string(), os::describe_errno(error.value()))};
  }
  std::sort(entries.begin(), entries.end());
  return entries;
}

Manifests read_folder(os::Runtime& runtime, const os::Path& folder, bool recursive, Keep keep) {
  const auto entries = list_folder(folder);
  if (!entries) return {.diagnostics = {entries.error()}};
  Manifests all;
  for (const fs::directory_entry& entry : *entries) {
    std::error_code ignored;
    if (entry.is_directory(ignored)) {
      // Like kubectl, it does not follow links to folders, which could lead in a circle.
      if (recursive && !entry.is_symlink(ignored))
        append(all, read_folder(runtime, entry.path(), recursive, keep));
    } else if (includes(std::array{".yaml", ".yml", ".json"}, entry.path().extension().string())) {
      append(all, read_manifest_file(runtime, entry.path(), keep));
    }
  }
  return all;
}

}  // namespace

void append(Manifests& all, Manifests more) {
  if (all.objects.empty()) {
    all.objects = std::move(more.objects);
  } else {
    std::ranges::move(more.objects, std::back_inserter(all.objects));
  }
  std::ranges::move(more.diagnostics, std::back_inserter(all.diagnostics));
}

Manifests read_path(os::Runtime& runtime, const os::Path& path, bool recursive, Keep keep) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) ? read_folder(runtime, path, recursive, keep)
                                         : read_manifest_file(runtime, path, keep);
}

}  // namespace keelson::sources
