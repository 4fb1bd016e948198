#pragma once

#include <filesystem>
#include <stdexcept>
#include <string>
#include <string_view>

#include "os/files.hpp"

namespace keelson::test {

// A temporary folder to put a test's files in.
class Folder {
 public:
  std::string operator/(std::string_view name) const { return folder_.path() / name; }
  std::string path() const { return folder_.path(); }

  // Makes folders as needed, and returns the file's path.
  std::string write(std::string_view name, std::string_view text,
                    os::Access access = os::Access::Private) const {
    const os::Path file = *this / name;
    std::filesystem::create_directories(file.parent_path());
    if (const auto written = os::write_file(file, text, access); !written)
      throw std::runtime_error(written.error().message);
    return file;
  }

  std::string read(std::string_view name) const { return os::read_file(*this / name).value_or(""); }

 private:
  os::TemporaryFolder folder_ = os::TemporaryFolder::create("keelson-test").value();
};

}  // namespace keelson::test
