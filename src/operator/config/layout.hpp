#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/json.hpp"
#include "os/files.hpp"

// What the modules folder says. All pure.
namespace keelson::modules {

struct FileInfo {
  bool is_executable = false;
  std::string stamp;  // Changes when the file does.
  bool operator==(const FileInfo&) const = default;
};

// All that lies below a folder, by relative path.
struct Tree {
  os::Path root;
  std::map<std::string, FileInfo> files;
  std::set<std::string> folders;
  std::map<std::string, std::string> unreadable;  // Folders, each with the reason.
  bool operator==(const Tree&) const = default;
};

struct Trees {
  std::vector<Tree> modules;
  Tree global_hooks;
  bool operator==(const Trees&) const = default;
};

enum class Content {
  None,
  Chart,
  Templates,  // A chart without a Chart.yaml.
  Manifests,
};

struct Module {
  std::string name;  // Of its app too. Empty for the global section.
  std::string key;   // Of its values: the name in camelCase, or "global".
  long long order = 1;
  os::Path folder;
  Content content = Content::None;
  std::vector<std::string> crd_files, hooks;  // Relative to the folder.
  bool has_enabled_script = false;
  bool has_own_flag = false;          // In its values.yaml, where it has no effect.
  Json defaults = JsonObject{};       // Its section of the values files.
  Json config_schema, values_schema;  // Null where it has none.
  std::string stamp, crd_stamp;       // Of what lies outside and inside crds/.

  // These concern only a module that is enabled.
  std::optional<Diagnostic> problem, crd_problem;

  bool is_chart() const { return content == Content::Chart || content == Content::Templates; }
};

using Flags = std::map<std::string, bool>;  // Which modules are switched on or off, by key.

struct Layout {
  Module global{.key = "global"};
  std::vector<Module> modules;  // By order, then name.
  Flags flags;
  std::string stamp;
  Diagnostics warnings;

  const Module* find(std::string_view name) const;
};

using FileReader = std::function<Result<std::string>(const os::Path&)>;

// Fails only if it cannot be told which modules there are, or which are enabled.
Result<Layout> read_layout(const Trees& trees, const FileReader& read);

// "cert-manager" gives "certManager".
std::string values_key(std::string_view module_name);

// "certManagerEnabled" gives "certManager".
std::optional<std::string> key_of_flag(std::string_view name);

}  // namespace keelson::modules
