#include "operator/config/layout.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <tuple>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "operator/config/values.hpp"
#include "ownership/app_id.hpp"

namespace keelson::modules {
namespace {

bool is_crd_file(const os::Path& path) {
  const std::string name = path.filename();
  return name.ends_with(".yaml") && !name.starts_with("doc-") && !name.starts_with('_');
}

bool is_library_file(const os::Path& path) {
  const os::Path folders = path.parent_path();
  return includes(folders, "lib") || includes(folders, "venv");
}

bool is_hook_file(const os::Path& path, const FileInfo& file) {
  constexpr std::array<std::string_view, 4> kDataFiles{".yaml", ".json", ".md", ".txt"};
  return file.is_executable && !includes(kDataFiles, path.extension().string()) && !is_library_file(path);
}

// The part of a tree that lies in one of its folders.
Tree subtree(const Tree& tree, const std::string& folder) {
  const std::string prefix = folder + "/";
  Tree part{.root = tree.root / folder};
  for (auto file = tree.files.lower_bound(prefix);
       file != tree.files.end() && file->first.starts_with(prefix); ++file) {
    part.files.emplace(file->first.substr(prefix.size()), file->second);
  }
  for (const auto& [path, reason] : tree.unreadable) {
    if ((path + "/").starts_with(prefix)) {
      part.unreadable.emplace(path.substr(std::min(path.size(), prefix.size())), reason);
    }
  }
  return part;
}

// An absent file reads as null.
Result<Json> read_mapping(const Tree& tree, const std::string& name, const FileReader& read) {
  if (!tree.files.contains(name)) return Json();
  const os::Path path = tree.root / name;
  const auto text = read(path);
  if (!text) return text.error();
  return parse_mapping(*text, {path});
}

Result<Json> section_of(const Json& values, const std::string& key, const os::Path& file) {
  const Json& section = member(values, key);
  if (section.is_null()) return Json(JsonObject{});
  if (section.is_object()) return section;
  return Diagnostic{.code = "bad-values", .message = format("`{}` must be a mapping", key), .where = {file}};
}

Result<> read_schemas(Module& module, const Tree& tree, const FileReader& read) {
  const auto config = read_mapping(tree, "openapi/config-values.yaml", read);
  if (!config) return config.error();
  const auto values = read_mapping(tree, "openapi/values.yaml", read);
  if (!values) return values.error();
  module.config_schema = as_structural(*config);
  module.values_schema = extend_schema(as_structural(*values), module.config_schema);
  return {};
}

Result<> read_defaults(Module& module, const Tree& tree, const FileReader& read) {
  const auto own = read_mapping(tree, "values.yaml", read);
  if (!own) return own.error();
  const auto section = section_of(*own, module.key, tree.root / "values.yaml");
  if (!section) return section.error();
  merge_values(module.defaults, *section);
  module.has_own_flag = member(*own, module.key + "Enabled") == true;
  return {};
}

Content content_of(const Tree& tree) {
  const auto has_files_in = [&](const std::string& folder) { return !subtree(tree, folder).files.empty(); };
  const bool is_chart = tree.files.contains("Chart.yaml");
  if (is_chart && has_files_in("manifests") && !has_files_in("templates")) return Content::Manifests;
  if (is_chart) return Content::Chart;
  if (has_files_in("templates")) return Content::Templates;
  return has_files_in("manifests") ? Content::Manifests : Content::None;
}

Diagnostic unreadable_folder(const os::Path& folder, const std::string& reason) {
  return {.code = "unreadable-modules",
          .message = format("cannot read the folder {}: {}", folder.string(), reason),
          .where = {folder}};
}

// `hooks_in` is empty, or ends in a slash.
void sort_files(Module& module, const Tree& tree, std::string_view hooks_in) {
  for (const auto& [path, file] : tree.files) {
    const bool in_crds = !module.name.empty() && path.starts_with("crds/");
    (in_crds ? module.crd_stamp : module.stamp) +=
        format("{}\n{}\n", (tree.root / path).string(), file.stamp);
    if (in_crds && is_crd_file(path)) module.crd_files.push_back(path);
    if (path.starts_with(hooks_in) && is_hook_file(path, file)) module.hooks.push_back(path);
  }
  for (const auto& [path, reason] : tree.unreadable) {
    const bool hides_crds = path.empty() || (path + "/").starts_with("crds/");
    (hides_crds ? module.crd_stamp : module.stamp) += reason;
    module.problem = unreadable_folder(tree.root / path, reason);
    if (hides_crds) module.crd_problem = module.problem;
  }
  module.folder = tree.root;
  module.stamp = short_digest(module.stamp + to_canonical_json(module.defaults));
  module.crd_stamp = short_digest(module.crd_stamp);
}

void read_module(Module& module, const Tree& tree, const FileReader& read) {
  module.content = content_of(tree);
  for (const Result<>& part : {read_defaults(module, tree, read), read_schemas(module, tree, read)}) {
    if (!part) module.problem = part.error();
  }
  const auto script = tree.files.find("enabled");
  module.has_enabled_script = script != tree.files.end() && script->second.is_executable;
  sort_files(module, tree, "hooks/");
}

// addon-operator has such hooks compiled into it, so nothing else would tell that they are left out.
void warn_of_go_hooks(Layout& layout, const Tree& hooks) {
  const auto source = std::ranges::find_if(hooks.files, [](const auto& file) {
    return file.first.ends_with(".go") && !is_library_file(file.first);
  });
  if (source == hooks.files.end()) return;
  layout.warnings.push_back(
      {.severity = Severity::Warning,
       .code = "unsupported-hook",
       .message = "hooks that are Go source are not run",
       .where = {hooks.root / source->first},
       .help = "a hook must be an executable that prints its bindings when given --config"});
}

// "020-cert-manager" is cert-manager, of order 20.
Module named_after(std::string_view folder) {
  Module module;
  const auto digits = folder.find_first_not_of("0123456789");
  if (digits != 0 && digits != std::string_view::npos && folder[digits] == '-') {
    module.order = parse_integer(folder.substr(0, digits)).value_or(module.order);
    folder.remove_prefix(digits + 1);
  }
  module.name = folder;
  module.key = values_key(folder);
  return module;
}

std::optional<std::string> why_not_a_module(const Module& module, const Layout& layout) {
  if (!ownership::make_app_id("default", module.name)) return "its name is not in kebab-case, or is too long";
  if (module.key == layout.global.key || key_of_flag(module.key)) return "its name is reserved";
  const auto earlier = std::ranges::find(layout.modules, module.key, &Module::key);
  if (earlier != layout.modules.end()) return format("{} has its name", earlier->folder.string());
  return std::nullopt;
}

// The values.yaml of each modules folder, as one.
Result<Json> read_shared_values(const Trees& trees, const FileReader& read, Flags& flags) {
  Json shared = JsonObject{};
  for (const Tree& tree : trees.modules) {
    const auto values = read_mapping(tree, "values.yaml", read);
    if (!values) return values.error();
    for (const auto& entry : members_at(*values)) {
      const auto key = key_of_flag(entry.key());
      if (!key) continue;
      if (!entry.value().is_bool()) {
        return Diagnostic{.code = "bad-values",
                          .message = format("`{}Enabled` must be true or false", *key),
                          .where = {tree.root / "values.yaml"}};
      }
      flags[*key] = entry.value().get_bool();
    }
    if (values->is_object()) merge_values(shared, *values);
  }
  return shared;
}

Result<> add_modules(Layout& layout, const Tree& tree, const Json& shared, const FileReader& read) {
  for (const std::string& folder : tree.folders) {
    if (contains(folder, "/")) continue;
    Module module = named_after(folder);
    if (const auto why = why_not_a_module(module, layout)) {
      layout.warnings.push_back({.severity = Severity::Warning,
                                 .code = "not-a-module",
                                 .message = format("ignoring the folder {}: {}", folder, *why),
                                 .where = {tree.root / folder}});
      continue;
    }
    const auto section = section_of(shared, module.key, tree.root / "values.yaml");
    if (!section) return section.error();
    module.defaults = *section;
    read_module(module, subtree(tree, folder), read);
    warn_of_go_hooks(layout, subtree(tree, folder + "/hooks"));
    layout.stamp += module.name + module.stamp + module.crd_stamp;
    layout.modules.push_back(std::move(module));
  }
  return {};
}

}  // namespace

const Module* Layout::find(std::string_view name) const {
  const auto found = std::ranges::find(modules, name, &Module::name);
  return found != modules.end() ? &*found : nullptr;
}

std::string values_key(std::string_view module_name) {
  std::string key;
  bool starts_word = false;
  for (const char c : module_name) {
    if (c != '-') key += starts_word ? static_cast<char>(std::toupper(static_cast<unsigned char>(c))) : c;
    starts_word = c == '-';
  }
  return key;
}

std::optional<std::string> key_of_flag(std::string_view name) {
  constexpr std::string_view kSuffix = "Enabled";
  if (!name.ends_with(kSuffix) || name == kSuffix) return std::nullopt;
  return std::string{name.substr(0, name.size() - kSuffix.size())};
}

Result<Layout> read_layout(const Trees& trees, const FileReader& read) {
  Layout layout;
  const auto shared = read_shared_values(trees, read, layout.flags);
  if (!shared) return shared.error();
  for (const Tree& tree : trees.modules) {
    // A volume that failed to mount looks like this.
    if (tree.files.empty() && tree.folders.empty()) return unreadable_folder(tree.root, "it is empty");
    if (auto added = add_modules(layout, tree, *shared, read); !added) return added.error();
    const auto global = section_of(*shared, layout.global.key, tree.root / "values.yaml");
    if (!global) return global.error();
    layout.global.defaults = *global;
  }
  std::ranges::sort(layout.modules, {}, [](const Module& m) { return std::tie(m.order, m.name); });

  if (auto schemas = read_schemas(layout.global, trees.global_hooks, read); !schemas) return schemas.error();
  sort_files(layout.global, trees.global_hooks, "");
  warn_of_go_hooks(layout, trees.global_hooks);
  if (layout.global.problem) return *layout.global.problem;
  layout.stamp = short_digest(layout.stamp + layout.global.stamp + to_canonical_json(*shared));
  return layout;
}

}  // namespace keelson::modules
