#pragma once

#include <map>
#include <string>

#include "manifest/yaml/yaml.hpp"
#include "operator/config/values.hpp"

namespace keelson::modules {

// By path below /modules. A text that starts with "#!" is executable.
using Files = std::map<std::string, std::string>;

inline FileReader reader_of(const Files& files) {
  return [files](const os::Path& path) { return files.at(path.lexically_relative("/modules")); };
}

inline Result<Layout> layout_of(const Files& files) {
  Tree tree{.root = "/modules"};
  for (const auto& [path, text] : files) {
    tree.files[path] = {text.starts_with("#!"), text};
    if (os::Path{path}.has_parent_path()) tree.folders.insert(*os::Path{path}.begin());
  }
  return read_layout({.modules = {tree}}, reader_of(files));
}

inline Json yaml(std::string_view text) { return parse_yaml(text).value(); }

inline Config config_of(std::string_view data) { return parse_config(yaml(data), "config", {}).value(); }

}  // namespace keelson::modules
