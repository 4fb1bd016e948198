#include "sandbox/scratch.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"

namespace keelson::sandbox {
namespace {

// Written once the folder is locked, so a folder with this file and no lock has lost its owner.
constexpr const char* kClaimedMark = ".claimed";

// Invalid unless the folder is ours and nobody holds it.
os::Descriptor lock_folder(const os::Path& path) {
  os::Descriptor folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  struct stat facts {};
  const bool ours = folder && ::fstat(folder.get(), &facts) == 0 && facts.st_uid == ::geteuid();
  return ours && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : os::Descriptor{};
}

void remove_abandoned(const os::Path& parent, std::string_view prefix) {
  std::error_code ended;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry{parent, ended}, end; !ended && entry != end;
       entry.increment(ended)) {
    const os::Path& path = entry->path();
    if (!path.filename().string().starts_with(prefix) || !exists(path / kClaimedMark, ignored)) continue;
    if (const os::Descriptor lock = lock_folder(path)) remove_all(path, ignored);
  }
}

}  // namespace

Result<Scratch> Scratch::create(const os::Path& parent, std::string_view prefix) {
  remove_abandoned(parent, prefix);
  std::error_code ignored;
  std::string path = absolute(parent, ignored) / format("{}XXXXXX", prefix);
  os::Descriptor lock = ::mkdtemp(path.data()) != nullptr ? lock_folder(path) : os::Descriptor{};
  if (!lock) {
    return Diagnostic{
        .code = "sandbox-not-started",
        .message = format("cannot make a folder in {}: {}", parent.string(), os::describe_errno(errno))};
  }
  Scratch scratch{path, std::move(lock)};
  if (auto marked = os::write_file(scratch.path() / kClaimedMark, ""); !marked) return marked.error();
  return scratch;
}

Scratch::Scratch(os::Path path, os::Descriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

Scratch::~Scratch() {
  std::error_code ignored;
  if (lock_) remove_all(path_, ignored);
}

}  // namespace keelson::sandbox
