#include "os/files.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>
#include <utility>

#include "base/text.hpp"

namespace keelson::os {
namespace {

Diagnostic unreadable(const std::string& name, int number) {
  return {.code = "unreadable-file", .message = format("cannot read {}: {}", name, describe_errno(number))};
}

Diagnostic unwritable(const Path& path, int number) {
  return {.code = "unwritable-file",
          .message = format("cannot write {}: {}", path.string(), describe_errno(number))};
}

Diagnostic file_too_large(const std::string& name, std::size_t limit) {
  return {.code = "file-too-large",
          .message = format("{} is larger than the limit of {}", name, describe_size(limit))};
}

// Without a runtime, a pipe blocks the thread.
Result<std::string> read_to_end(Runtime* runtime, int fd, const std::string& name, std::size_t limit) {
  struct stat status {};
  if (::fstat(fd, &status) != 0) return unreadable(name, errno);
  const bool is_regular = S_ISREG(status.st_mode);
  const auto expected = is_regular ? static_cast<std::size_t>(status.st_size) : 0;
  if (expected > limit) return file_too_large(name, limit);

  constexpr std::size_t kStep = 65536;
  std::string bytes(expected + 1, '\0');
  for (std::size_t filled = 0;;) {
    if (filled == bytes.size()) bytes.resize(filled + kStep);
    if (runtime != nullptr && !is_regular) runtime->wait_readable(fd);
    const ssize_t count = ::read(fd, &bytes[filled], bytes.size() - filled);
    if (count == 0) {
      bytes.resize(filled);
      return bytes;
    }
    if (count > 0) filled += static_cast<std::size_t>(count);
    if (count < 0 && errno != EINTR && errno != EAGAIN) return unreadable(name, errno);
    if (filled > limit) return file_too_large(name, limit);
  }
}

Result<std::string> open_and_read(Runtime* runtime, const Path& path, std::size_t limit) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC | (runtime != nullptr ? O_NONBLOCK : 0))};
  if (!file) return unreadable(path.string(), errno);
  return read_to_end(runtime, file.get(), path.string(), limit);
}

mode_t mode_for(Access access) {
  if (access == Access::Private) return 0600;
  return access == Access::Program ? 0777 : 0666;
}

bool write_all(const Descriptor& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file.get(), bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

// A temporary folder gets this mode once it is locked, so one with the mode and no lock has lost its owner.
// Unlike a file, the mark is not in the way of programs that are given the folder.
constexpr mode_t kClaimed = S_ISVTX | S_IRWXU;

// Invalid if somebody holds it.
Descriptor lock_folder(const Path& path) {
  Descriptor folder{::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  return folder && ::flock(folder.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(folder) : Descriptor{};
}

bool is_claimed(const Path& path) {
  struct stat facts {};
  return ::lstat(path.c_str(), &facts) == 0 && facts.st_uid == ::geteuid() &&
         facts.st_mode == (S_IFDIR | kClaimed);
}

void remove_abandoned(const Path& parent, std::string_view pattern) {
  std::error_code ended, ignored;
  const std::string_view prefix = pattern.substr(0, pattern.rfind('-') + 1);
  for (std::filesystem::directory_iterator entry{parent, ended}, end; !ended && entry != end;
       entry.increment(ended)) {
    const std::string name = entry->path().filename();
    if (name.size() != pattern.size() || !name.starts_with(prefix) || !is_claimed(entry->path())) continue;
    if (const Descriptor lock = lock_folder(entry->path())) remove_all(entry->path(), ignored);
  }
}

}  // namespace

std::optional<std::string> environment(const std::string& name) {
  const char* value = std::getenv(name.c_str());  // NOLINT(concurrency-mt-unsafe): we never set any
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::string describe_errno(int number) { return lowercase(std::generic_category().message(number)); }

std::string describe_size(std::size_t bytes) {
  return bytes >= kMebibyte ? format("{} MiB", bytes / kMebibyte) : count_of(bytes, "byte");
}

Result<std::string> read_file(const Path& path, std::size_t limit) {
  return open_and_read(nullptr, path, limit);
}

Result<std::string> read_file(Runtime& runtime, const Path& path, std::size_t limit) {
  return open_and_read(&runtime, path, limit);
}

Result<std::string> read_standard_input(Runtime& runtime, std::size_t limit) {
  return read_to_end(&runtime, STDIN_FILENO, "standard input", limit);
}

Result<> write_file(const Path& path, std::string_view bytes, Access access) {
  // Renaming would replace the pipe, or /dev/stdout, itself.
  std::error_code absent;
  if (access == Access::Shared && (is_other(status(path, absent)) || path.parent_path() == "/dev")) {
    const Descriptor file{::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC)};
    if (!file || !write_all(file, bytes)) return unwritable(path, errno);
    return {};
  }
  const std::string draft = format("{}.{:08x}.tmp", path.string(), std::random_device{}());
  const Descriptor file{::open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode_for(access))};
  if (!file) return unwritable(path, errno);
  if (write_all(file, bytes) && ::rename(draft.c_str(), path.c_str()) == 0) return {};
  const int number = errno;
  ::unlink(draft.c_str());
  return unwritable(path, number);
}

Result<TemporaryFolder> TemporaryFolder::create(std::string_view prefix, const Path& parent) {
  std::error_code ignored;
  const Path place =
      absolute(parent.empty() ? Path{environment("TMPDIR").value_or("/tmp")} : parent, ignored);
  const std::string pattern = format("{}-XXXXXX", prefix);
  remove_abandoned(place, pattern);
  std::string name = place / pattern;
  if (::mkdtemp(name.data()) == nullptr) return unwritable(place, errno);
  Descriptor lock = lock_folder(name);
  if (lock) ::fchmod(lock.get(), kClaimed);
  return TemporaryFolder{name, std::move(lock)};
}

TemporaryFolder::TemporaryFolder(Path path, Descriptor lock)
    : path_(std::move(path)), lock_(std::move(lock)) {}

TemporaryFolder::TemporaryFolder(TemporaryFolder&& other) noexcept
    : path_(std::exchange(other.path_, {})), lock_(std::move(other.lock_)) {}

TemporaryFolder& TemporaryFolder::operator=(TemporaryFolder&& other) noexcept {
  path_.swap(other.path_);
  std::swap(lock_, other.lock_);
  return *this;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

}  // namespace keelson::os
