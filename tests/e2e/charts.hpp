#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

#include "e2e/harness.hpp"
#include "e2e/manifests.hpp"

namespace keelson::e2e {

class ChartFixture : public Test {
 protected:
  using Files = std::map<std::string, std::string>;

  // Both return the folder's whole path.
  std::string tree(const std::string& name, const Files& files) {
    for (const auto& [path, text] : files) {
      std::filesystem::create_directories((folder() / name / path).parent_path());
      file(format("{}/{}", name, path), text);
    }
    return folder() / name;
  }
  std::string chart(const std::string& name, Files files, std::string_view more_metadata = {}) {
    files["Chart.yaml"] = format("apiVersion: v2\nname: {}\nversion: 1.0.0\n{}\n",
                                 os::Path{name}.filename().string(), more_metadata);
    return tree(name, files);
  }

  // `properties` are those of its spec.
  static std::string crd_text(std::string_view kind, std::string_view properties = "size: {type: integer}") {
    return crd_with_spec(kind, properties);
  }
  static std::string instance_text(std::string_view kind, std::string_view spec = "size: 1") {
    return format("apiVersion: $GROUP/v1\nkind: {}\nmetadata: {{name: one}}\nspec: {{{}}}\n", kind, spec);
  }
  static std::string note_text(std::string_view value) {
    return format("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: note}}\ndata:\n  text: \"{}\"\n",
                  value);
  }
  static std::string only_if(std::string_view condition, std::string_view text) {
    return format("{{{{- if {} }}}}\n{}{{{{- end }}}}\n", condition, text);
  }
  static std::string served(std::string_view kind) {
    return format("(.Capabilities.APIVersions.Has \"$GROUP/v1/{}\")", kind);
  }
};

}  // namespace keelson::e2e
