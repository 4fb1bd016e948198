#include <algorithm>
#include <filesystem>
#include <system_error>

#include "base/text.hpp"
#include "check/split.hpp"
#include "keelson/offline.hpp"
#include "os/files.hpp"

namespace keelson {
namespace {

bool is_named_as_split_file(const os::Path& path) {
  const std::string stem = path.stem().string();
  if (path.extension() == ".sh") return stem == "install" || stem == "uninstall";
  return path.extension() == ".yaml" && stem.find_first_not_of("0123456789") == std::string::npos;
}

bool was_written_by_split(const os::Path& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const auto text = os::read_file(path, 1024 * os::kMebibyte);
  return text && (text->starts_with(check::kSplitMark) ||
                  text->starts_with(format("#!/bin/sh\n{}", check::kSplitMark)));
}

Diagnostic folder_failure(const std::string& folder, const std::error_code& error) {
  return {.code = "unwritable-file",
          .message = format("cannot write to the folder {}: {}", folder, os::describe_errno(error.value())),
          .help = "choose another folder"};
}

Result<std::vector<os::Path>> earlier_split_files(const std::string& folder) {
  std::vector<os::Path> found;
  std::error_code error;
  for (std::filesystem::directory_iterator next{folder, error}, end; !error && next != end;
       next.increment(error)) {
    if (!is_named_as_split_file(next->path())) continue;
    if (!was_written_by_split(next->path())) {
      return Diagnostic{
          .code = "file-in-the-way",
          .message = format("{} is in the way, and keelson split did not write it", next->path().string()),
          .help = "move it, or choose another folder"};
    }
    found.push_back(next->path());
  }
  if (error) return folder_failure(folder, error);
  return found;
}

os::Access access_for(const SplitFile& file) {
  if (file.name.ends_with(".sh")) return os::Access::Program;
  return file.holds_secrets ? os::Access::Private : os::Access::Shared;
}

}  // namespace

Result<> write_split(const Split& split, const std::string& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) return folder_failure(folder, error);
  const auto earlier = earlier_split_files(folder);
  if (!earlier) return earlier.error();
  for (const SplitFile& file : split.files) {
    if (auto written = os::write_file(os::Path{folder} / file.name, file.text, access_for(file)); !written)
      return written;
  }
  for (const os::Path& path : *earlier) {
    if (std::ranges::count(split.files, path.filename().string(), &SplitFile::name) > 0) continue;
    std::filesystem::remove(path, error);
    if (error) return folder_failure(folder, error);
  }
  return {};
}

}  // namespace keelson
