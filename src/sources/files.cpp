#include "sources/files.hpp"

#include <algorithm>
#include <array>
#include <iterator>
#include <system_error>
#include <utility>
#include <vector>

#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/tasks.hpp"
#include "base/text.hpp"
#include "os/download.hpp"
#include "sources/bundle_size.hpp"
#include "sources/stack/stack.hpp"

namespace keelson::sources {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFilesAtOnce = 4;  // Only those that wait, as for sops, overlap.

Manifests read_manifest_file(os::Runtime& runtime, Sops& sops, const os::Path& path, Keep keep) {
  const auto bytes = os::read_file(runtime, path, kLargestInput);
  if (!bytes) return {.diagnostics = {bytes.error()}};
  Manifests manifests = sops.read(*bytes, path.string(), keep);
  if (has_errors(manifests) && is_stack(*bytes)) {
    manifests.diagnostics = {{.code = "stack-as-manifest",
                              .message = "this file is a stack, not a manifest",
                              .where = {path.string()},
                              .help = format("pass it as --stack {}", path.string())}};
  }
  return manifests;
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

// .sops.yaml is the configuration of sops.
bool is_manifest_name(const os::Path& path) {
  return includes(std::array{".yaml", ".yml", ".json"}, path.extension().string()) &&
         path.filename() != ".sops.yaml";
}

void find_manifests(const os::Path& folder, bool recursive, std::vector<Result<os::Path>>& found) {
  const auto entries = list_folder(folder);
  if (!entries) return found.push_back(entries.error());
  for (const fs::directory_entry& entry : *entries) {
    std::error_code ignored;
    if (entry.is_directory(ignored)) {
      // Like kubectl, it does not follow links to folders, which could lead in a circle.
      if (recursive && !entry.is_symlink(ignored)) find_manifests(entry.path(), recursive, found);
    } else if (is_manifest_name(entry.path())) {
      found.emplace_back(entry.path());
    }
  }
}

}  // namespace

void append(Manifests& all, Manifests more) {
  if (all.objects.empty()) {
    all.objects = std::move(more.objects);
  } else {
    std::ranges::move(more.objects, std::back_inserter(all.objects));
  }
  std::ranges::move(more.diagnostics, std::back_inserter(all.diagnostics));
  all.bytes += more.bytes;
}

bool has_errors(const Manifests& manifests) { return has_errors(manifests.diagnostics); }

bool is_url(std::string_view location) {
  const std::string start = lowercase(location.substr(0, 8));
  return start.starts_with("http://") || start == "https://";
}

std::string shown_name(const std::string& location) {
  if (location == "-") return "<stdin>";
  return contains(location, "://") ? os::redact_url(location) : location;
}

Result<std::string> fetch(os::Runtime& runtime, const std::string& location) {
  if (location == "-") return os::read_standard_input(runtime, kLargestInput);
  return is_url(location) ? os::download(runtime, location, kLargestInput)
                          : os::read_file(runtime, location, kLargestInput);
}

Result<> verify_checksum(std::string_view bytes, std::string_view sha256, std::string_view name) {
  if (sha256.empty()) return {};
  const std::string actual = sha256_hex(bytes);
  if (actual == lowercase(sha256)) return {};
  return Diagnostic{.code = "checksum-mismatch",
                    .message = format("{} does not have the sha256 that was given for it", name),
                    .notes = {format("expected {}", sha256), format("received {}", actual)},
                    .help = "find out why it changed before you update the checksum"};
}

std::vector<Result<os::Path>> manifest_files(const os::Path& path, bool recursive) {
  if (std::error_code ignored; !fs::is_directory(path, ignored)) return {path};
  std::vector<Result<os::Path>> files;
  find_manifests(path, recursive, files);
  return files;
}

Manifests read_path(os::Runtime& runtime, Sops& sops, const os::Path& path, bool recursive, Keep keep) {
  const std::vector<Result<os::Path>> files = manifest_files(path, recursive);
  std::vector<Manifests> parts(files.size());
  BundleSize size;
  const auto read = [&](std::size_t i) {
    if (!size.check()) return;
    parts[i] = files[i] ? read_manifest_file(runtime, sops, *files[i], keep)
                        : Manifests{.diagnostics = {files[i].error()}};
    size.add(parts[i]);
  };
  for_each_index(runtime.loop(), files.size(), read, kFilesAtOnce);
  if (const auto fits = size.check(); !fits) return {.diagnostics = {fits.error()}};
  Manifests all;
  for (Manifests& part : parts) append(all, std::move(part));
  return all;
}

}  // namespace keelson::sources
