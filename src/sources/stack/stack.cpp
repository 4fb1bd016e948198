#include "sources/stack/stack.hpp"

#include <algorithm>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "manifest/yaml/parser.hpp"
#include "manifest/yaml/yaml.hpp"
#include "os/files.hpp"
#include "ownership/unknown_names.hpp"
#include "sources/stack/components.hpp"
#include "sources/stack/stack_source.hpp"

namespace keelson::sources {
namespace {

constexpr std::string_view kStackVersion = "keelson.dev/v1";

class StackReader {
 public:
  StackReader(const Document& document, const std::string& file) : fields_(document, file), file_(file) {}

  Result<StackFile, Diagnostics> read(const Json& value) {
    const StackField root{value, ""};
    StackFile stack;
    if (has_known_format(root)) stack = read_known(root);
    if (is_sound()) return stack;
    Diagnostics problems = fields_.problems();
    std::ranges::stable_sort(problems, {}, &Diagnostic::where);
    return problems;
  }

 private:
  bool is_sound() const { return fields_.problems().empty(); }

  bool has_known_format(const StackField& root) {
    const std::string_view version = text_at(root.value, "apiVersion");
    if (text_at(root.value, "kind") != "Stack" || !version.starts_with("keelson.dev/")) {
      fields_.complain(
          "", "this file does not say that it is a stack",
          format("start it with `apiVersion: {}` and `kind: Stack`; pass manifests with -f", kStackVersion));
    } else if (version != kStackVersion) {
      fields_.complain("apiVersion",
                       format("this release of keelson reads stacks of {}, not {}", kStackVersion, version),
                       "upgrade keelson");
    }
    return is_sound();
  }

  StackFile read_known(const StackField& root) {
    fields_.check_keys(root, stack_keys());
    Stack settings{.lock_file = fields_.beside_file("keelson.lock")};
    if (root.has("name")) settings.name = fields_.text(root["name"]);
    set_place(root, settings);
    const std::vector<StackSource> entries = sources(root["sources"]);
    if (!root.has("name") && is_sound())
      fields_.complain("", "the stack has no `name`", "add the app's name, as in `name: shop`");

    const StackField environments = root["environments"];
    for (const auto& entry : fields_.map(environments, "write each as in `staging: {context: staging}`"))
      settings.environments.emplace_back(entry.key());
    StackFile stack{.path = file_, .base = with_sources(settings, entries)};
    for (const std::string& name : settings.environments) {
      if (name.empty()) fields_.complain(environments.path, "the name of an environment is empty");
      stack.environments.push_back(in_environment(environments[name], settings, entries));
      stack.environments.back().environment = name;
    }
    return stack;
  }

  void set_place(const StackField& field, Stack& stack) {
    if (field.has("namespace")) stack.ns = fields_.namespace_name(field["namespace"]);
    if (field.has("clusterId")) stack.cluster_id = fields_.text(field["clusterId"]);
    if (field.has("maxPrune")) stack.max_prune = fields_.count(field["maxPrune"]);
  }

  std::vector<StackSource> sources(const StackField& list) {
    std::vector<StackSource> entries;
    const std::vector<StackField> items = fields_.list(list);
    if (items.empty() && is_sound()) fields_.complain(list.path, "the stack lists no `sources`");
    for (const StackField& item : items) {
      if (auto entry = read_stack_source(fields_, item)) entries.push_back(std::move(*entry));
    }
    knows_all_names_ = entries.size() == items.size() && is_sound();
    return entries;
  }

  Stack in_environment(const StackField& environment, Stack stack, std::vector<StackSource> entries) {
    fields_.map(environment);
    fields_.check_keys(environment, environment_keys());
    set_place(environment, stack);
    if (environment.has("context")) stack.context = fields_.text(environment["context"]);
    std::vector<std::string> names;
    for (const StackSource& entry : entries) {
      if (!entry.source.name.empty()) names.push_back(entry.source.name);
    }
    const StackField overrides = environment["sources"];
    for (const auto& one : fields_.map(overrides, "put each under its name, as in `web: {enabled: false}`")) {
      const std::string name{one.key()};
      const auto component = std::ranges::find_if(
          entries, [&](const StackSource& entry) { return !name.empty() && entry.source.name == name; });
      if (component != entries.end()) {
        override_stack_source(fields_, overrides[name], *component);
      } else if (knows_all_names_) {
        const Diagnostic unknown = ownership::no_such_component(name, names);
        fields_.complain(overrides[name].path, unknown.message, unknown.help);
      }
    }
    return with_sources(std::move(stack), entries);
  }

  Stack with_sources(Stack stack, const std::vector<StackSource>& entries) {
    for (const StackSource& entry : entries) {
      stack.sources.push_back(located(fields_, entry));
      if (!entry.is_enabled) stack.disabled.push_back(entry.source.name);
    }
    if (knows_all_names_) {
      for (const ComponentMistake& mistake : check_components(stack.sources)) {
        const StackSource& entry = entries[mistake.source];
        fields_.complain(
            mistake.need ? format("{}[{}]", entry.needs_path, *mistake.need) : entry.path + ".name",
            mistake.message, mistake.help);
      }
    }
    const auto is_off = [&](const std::string& name) { return includes(stack.disabled, name); };
    std::erase_if(stack.sources, [&](const Source& source) { return is_off(source.name); });
    for (Source& source : stack.sources) std::erase_if(source.needs, is_off);
    return stack;
  }

  StackFields fields_;
  std::string file_;
  bool knows_all_names_ = false;  // After a mistake in the sources, a name may only seem to be unknown.
};

}  // namespace

Result<Stack, Diagnostics> StackFile::in(const std::string& environment) const {
  if (environment.empty() && environments.empty()) return base;
  const auto found = std::ranges::find(environments, environment, &Stack::environment);
  if (found != environments.end()) return *found;
  if (environment.empty()) {
    return Diagnostics{{.code = "environment-required",
                        .message = "the stack has environments, and none was chosen",
                        .where = {path},
                        .help = format("pass --env with one of {}", join(base.environments, ", "))}};
  }
  return Diagnostics{{.code = "no-such-environment",
                      .message = format("the stack has no environment `{}`", environment),
                      .where = {path},
                      .help = ownership::advice_on_name(environment, base.environments, "environment")}};
}

std::vector<std::string> stack_keys() {
  return {"apiVersion", "kind", "name", "namespace", "sources", "clusterId", "maxPrune", "environments"};
}

std::vector<std::string> environment_keys() {
  return {"context", "namespace", "clusterId", "maxPrune", "sources"};
}

bool is_stack(std::string_view bytes) {
  const auto value = parse_yaml(bytes);
  return value && text_at(*value, "kind") == "Stack" &&
         text_at(*value, "apiVersion").starts_with("keelson.dev/");
}

Result<StackFile, Diagnostics> parse_stack(std::string_view bytes, const std::string& file) {
  const Documents documents{bytes, file};
  if (has_errors(documents.diagnostics())) return documents.diagnostics();
  DocumentParser parser{file, bytes.size()};
  Document found;
  Json value;
  for (const Document& document : documents.all()) {
    auto parsed = parser.parse(document);
    if (!parsed) return Diagnostics{parsed.error()};
    if (parsed->value.is_null()) continue;
    if (!value.is_null()) {
      return Diagnostics{{.code = "invalid-stack",
                          .message = "a stack is one YAML document, and this is a second",
                          .where = {file, parsed->line},
                          .help = "list manifests under `sources`, or pass them with -f"}};
    }
    // Of a repeated key one would be dropped, and with it perhaps sources, which would then be pruned.
    for (Diagnostic& warning : parsed->warnings) warning.severity = Severity::Error;
    if (!parsed->warnings.empty()) return parsed->warnings;
    found = document;
    value = std::move(parsed->value);
  }
  if (value.is_null())
    return Diagnostics{{.code = "invalid-stack", .message = "the stack is empty", .where = {file}}};
  return StackReader{found, file}.read(value);
}

Result<StackFile, Diagnostics> read_stack_file(const std::string& path) {
  std::error_code ignored;
  const os::Path file =
      std::filesystem::is_directory(path, ignored) ? os::Path{path} / kStackFile : os::Path{path};
  const auto bytes = os::read_file(file);
  if (!bytes) return Diagnostics{bytes.error()};
  return parse_stack(*bytes, file);
}

}  // namespace keelson::sources

namespace keelson {

Result<Stack, Diagnostics> read_stack(const std::string& path) {
  auto file = sources::read_stack_file(path);
  if (!file) return file.error();
  return std::move(file->base);
}

Result<Stack, Diagnostics> read_stack(const std::string& path, const std::string& environment) {
  const auto file = sources::read_stack_file(path);
  if (!file) return file.error();
  return file->in(environment);
}

void add_stack(Inputs& inputs, const Stack& stack) {
  inputs.sources.insert(inputs.sources.end(), stack.sources.begin(), stack.sources.end());
  for (const std::string& name : stack.disabled) inputs.sources.push_back({.name = name});
  inputs.environment = stack.environment;
  if (inputs.lock_file.empty()) inputs.lock_file = stack.lock_file;
}

}  // namespace keelson
