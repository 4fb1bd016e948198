#pragma once

#include <string_view>

#include "os/descriptor.hpp"
#include "os/files.hpp"

namespace keelson::sandbox {

// A private folder that is removed with this object or, if the process is killed, when the next one with the
// same prefix is made beside it.
class Scratch {
 public:
  static Result<Scratch> create(const os::Path& parent, std::string_view prefix);

  Scratch(Scratch&&) = default;
  ~Scratch();

  const os::Path& path() const { return path_; }

 private:
  Scratch(os::Path path, os::Descriptor lock);

  os::Path path_;
  os::Descriptor lock_;
};

}  // namespace keelson::sandbox
