#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "keelson/diagnostic.hpp"
#include "os/descriptor.hpp"
#include "os/runtime.hpp"

namespace keelson::os {

using Path = std::filesystem::path;

inline constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

// Nothing when the variable is unset or empty.
std::optional<std::string> environment(const std::string& name);

// "no such file or directory", for an errno.
std::string describe_errno(int number);

// "256 MiB", or "100 bytes"
std::string describe_size(std::size_t bytes);

// Fails on more than `limit` bytes. A pipe would hold up the whole loop: use the overload below for paths
// that a user gives.
Result<std::string> read_file(const Path& path, std::size_t limit = 64 * kMebibyte);

// These block only the calling task, so they suit pipes, terminals and `<(command)` too.
Result<std::string> read_file(Runtime& runtime, const Path& path, std::size_t limit);
Result<std::string> read_standard_input(Runtime& runtime, std::size_t limit);

enum class Access {
  Private,  // Only the owner may read it.
  Shared,   // As the umask allows.
  Program,  // Shared, and executable.
};

// Readers see the old content or the new, never a part. The folder must exist.
Result<> write_file(const Path& path, std::string_view bytes, Access access = Access::Private);

// A new folder that only the owner may enter, in `parent` or else $TMPDIR. It is removed with all that it
// holds: by this object or, if the process is killed, when the next one with its prefix is made beside it.
class TemporaryFolder {
 public:
  static Result<TemporaryFolder> create(std::string_view prefix = "keelson", const Path& parent = {});

  TemporaryFolder(TemporaryFolder&& other) noexcept;
  TemporaryFolder& operator=(TemporaryFolder&& other) noexcept;
  ~TemporaryFolder();

  const Path& path() const { return path_; }

 private:
  TemporaryFolder(Path path, Descriptor lock);

  Path path_;
  Descriptor lock_;
};

}  // namespace keelson::os
