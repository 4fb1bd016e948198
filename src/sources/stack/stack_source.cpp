#include "sources/stack/stack_source.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "health/wait_for.hpp"
#include "manifest/names.hpp"
#include "manifest/pattern.hpp"
#include "ownership/fields.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

constexpr std::array<std::string_view, 4> kSorts{"path", "url", "kustomize", "chart"};

// Helm's limit, as a component's name is also its release's.
constexpr std::size_t kLongestComponentName = 53;

// Sets the keys that one map has, and leaves the others as they are.
class SourceKeys {
 public:
  SourceKeys(StackFields& fields, const StackField& entry) : fields_(fields), entry_(entry) {}

  void read_into(StackSource& into) {
    Source& source = into.source;
    set(into.sort, source.location);
    if (into.sort == "url" && entry_.has("url") && !source.location.empty() && !is_url(source.location))
      complain("url", "`url` must start with https:// or http://", "name a file with `path`");
    if (entry_.has("namespace")) source.ns = fields_.namespace_name(entry_["namespace"]);
    set("createNamespace", source.create_namespace);
    if (entry_.has("createNamespace") && source.create_namespace && source.ns.empty())
      complain("createNamespace", "`createNamespace` needs a `namespace` beside it");
    set("recursive", source.recursive);
    set_sha256(source.sha256);
    set_chart_options(source.chart);

    if (!entry_["enabled"].value.is_null()) set("enabled", into.is_enabled);
    if (entry_.has("needs")) into.needs_path = entry_["needs"].path;
    set("needs", source.needs);
    for (const StackField& item : fields_.list(entry_["patches"])) source.patches.push_back(patch(item));
    set_parsable("ignoreFields", source.ignore_fields, ownership::parse_ignored_field);
    set_parsable("waitFor", source.wait_for, health::parse_wait_for);
    set_parsable("replace", source.replace, ObjectPattern::parse);
  }

 private:
  void complain(std::string_view key, std::string message, std::string help = {}) {
    fields_.complain(entry_[key].path, std::move(message), std::move(help));
  }

  void set(std::string_view key, std::string& text) {
    if (entry_.has(key)) text = fields_.text(entry_[key]);
  }

  void set(std::string_view key, bool& flag) {
    if (entry_.has(key)) flag = fields_.flag(entry_[key]);
  }

  void set(std::string_view key, std::vector<std::string>& texts) {
    if (entry_.has(key)) texts.clear();
    for (const StackField& item : fields_.list(entry_[key])) texts.push_back(fields_.text(item));
  }

  template <class T>
  void set_parsable(std::string_view key, std::vector<std::string>& texts,
                    Result<T> (*parse)(std::string_view)) {
    set(key, texts);
    for (const StackField& item : fields_.list(entry_[key])) {
      if (text_at(item.value).empty()) continue;
      if (const auto parsed = parse(text_at(item.value)); !parsed)
        fields_.complain(item.path, parsed.error().message, parsed.error().help);
    }
  }

  void set_sha256(std::string& sha256) {
    set("sha256", sha256);
    if (!entry_.has("sha256") || sha256.empty()) return;
    if (sha256.size() != 64 || sha256.find_first_not_of("0123456789abcdefABCDEF") != std::string::npos)
      complain("sha256", "a sha256 is 64 hexadecimal digits", "`sha256sum FILE` prints it");
  }

  void set_chart_options(ChartOptions& options) {
    set("version", options.version);
    set("repo", options.repo);
    set("plainHttp", options.plain_http);
    set("release", options.release);
    set("skipCrds", options.skip_crds);
    set("keepGenerated", options.keep_generated);
    for (const StackField& file : fields_.list(entry_["valuesFiles"]))
      options.values_files.push_back(fields_.beside_file(fields_.text(file)));
    const StackField values = entry_["values"];
    fields_.map(values, "write the values here, or list their files under `valuesFiles`");
    if (values.value.is_object()) options.values.push_back(to_json(values.value));
  }

  SourcePatch patch(const StackField& item) {
    const std::size_t before = fields_.problems().size();
    SourcePatch read{.where = fields_.where(item.path)};
    fields_.map(item, "write it as in `- path: patch.yaml`");
    fields_.check_keys(item, patch_keys());
    if (fields_.problems().size() == before && item.has("patch") == item.has("path"))
      fields_.complain(item.path, "a patch needs exactly one of `patch` and `path`");
    if (item["patch"].value.is_structured()) {
      fields_.complain(item["patch"].path, "`patch` must be text",
                       "write `patch: |`, with its lines beneath");
    } else if (item.has("patch")) {
      read.patch = fields_.text(item["patch"]);
    }
    if (item.has("path")) read.path = fields_.beside_file(fields_.text(item["path"]));
    const StackField target = item["target"];
    for (const auto& selector : fields_.map(target, "write it as in `target: {kind: Deployment, name: web}`"))
      fields_.text(target[selector.key()]);
    fields_.check_keys(target, patch_target_keys());
    if (target.value.is_object()) read.target = to_json(target.value);
    return read;
  }

  StackFields& fields_;
  const StackField& entry_;
};

std::string component_name(StackFields& fields, const StackField& field) {
  std::string name = fields.text(field);
  if (!name.empty() && (!is_dns_label(name) || name.size() > kLongestComponentName)) {
    fields.complain(
        field.path, format("\"{}\" cannot be the name of a component", name),
        format("use at most {} lowercase letters, digits and inner dashes", kLongestComponentName));
  }
  return name;
}

}  // namespace

std::optional<StackSource> read_stack_source(StackFields& fields, const StackField& entry) {
  const auto* const sort = std::ranges::find_if(kSorts, [&](std::string_view key) { return entry.has(key); });
  if (sort == kSorts.end()) {
    const std::size_t before = fields.problems().size();
    fields.check_keys(entry, keys_of_any_source());
    if (fields.problems().size() == before) {
      fields.complain(entry.path, "a source needs one of `path`, `url`, `kustomize` and `chart`",
                      "write it as in `- path: manifests/`");
    }
    return std::nullopt;
  }
  fields.check_keys(entry, source_keys(*sort), *sort, keys_of_any_source());
  StackSource read{.sort = *sort, .path = entry.path};
  if (*sort == "kustomize") read.source.type = Source::Type::Kustomization;
  if (*sort == "chart") read.source.type = Source::Type::Chart;
  if (entry.has("name")) read.source.name = component_name(fields, entry["name"]);
  for (const char* key : {"enabled", "needs"}) {
    if (entry.has(key) && !entry.has("name"))
      fields.complain(entry[key].path, format("`{}` needs a `name` beside it", key));
  }
  SourceKeys{fields, entry}.read_into(read);
  return read;
}

void override_stack_source(StackFields& fields, const StackField& overrides, StackSource& component) {
  fields.map(overrides, "write it as in `{enabled: false}`");
  if (overrides.has("name"))
    fields.complain(overrides["name"].path, "an environment cannot rename a component", "set its `release`");
  fields.check_keys(overrides, source_keys(component.sort), component.sort, keys_of_any_source());
  SourceKeys{fields, overrides}.read_into(component);
}

Source located(const StackFields& fields, const StackSource& entry) {
  Source source = entry.source;
  std::string path = fields.beside_file(source.location);
  std::error_code ignored;
  // A name that is no path here is left for helm or kustomize to find.
  const bool is_path = source.type == Source::Type::Manifests || source.location.starts_with('.') ||
                       std::filesystem::exists(path, ignored);
  if (is_path && source.chart.repo.empty()) source.location = std::move(path);
  return source;
}

std::vector<std::string> source_keys(std::string_view sort) {
  std::vector<std::string> keys{std::string{sort}, "namespace", "createNamespace"};
  if (sort == "path") keys.emplace_back("recursive");
  if (sort == "url") keys.emplace_back("sha256");
  if (sort == "chart") {
    keys.insert(keys.end(), {"version", "repo", "sha256", "plainHttp", "release", "skipCrds", "keepGenerated",
                             "values", "valuesFiles"});
  }
  keys.insert(keys.end(), {"name", "enabled", "needs", "patches", "ignoreFields", "waitFor", "replace"});
  return keys;
}

std::vector<std::string> keys_of_any_source() {
  std::vector<std::string> keys;
  for (const std::string_view sort : kSorts) {
    for (std::string& key : source_keys(sort)) {
      if (!includes(keys, key)) keys.push_back(std::move(key));
    }
  }
  return keys;
}

std::vector<std::string> patch_keys() { return {"patch", "path", "target"}; }

std::vector<std::string> patch_target_keys() {
  return {"group", "version", "kind", "name", "namespace", "labelSelector", "annotationSelector"};
}

}  // namespace keelson::sources
