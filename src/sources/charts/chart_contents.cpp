#include "sources/charts/chart_contents.hpp"

#include <algorithm>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

constexpr int kDeepestSubchart = 10;
constexpr int kDeepestFolder = 32;

// What cannot be read is left for helm to complain of, which knows whether .helmignore excuses it. False if
// anything was left out, other than git's own folder.
bool gather_files(const os::Path& folder, const std::string& prefix, FileTree& files, SizeBudget& budget,
                  int depth = 0) {
  bool is_whole = true;
  std::error_code error;
  for (std::filesystem::directory_iterator next{folder, error}, end; !error && next != end;
       next.increment(error)) {
    const std::string name = next->path().filename();
    std::error_code ignored;
    if (name == ".git") continue;
    if (!budget.take(prefix + name, 0)) return false;
    if (next->is_directory(ignored)) {
      const bool is_entered = !name.starts_with('.') && depth < kDeepestFolder;
      if (!is_entered || !gather_files(next->path(), prefix + name + "/", files, budget, depth + 1))
        is_whole = false;
    } else if (next->is_regular_file(ignored)) {
      auto bytes = os::read_file(next->path(), 16 * os::kMebibyte);
      if (!bytes) is_whole = false;
      if (bytes && budget.take({}, bytes->size())) files[prefix + name] = std::move(*bytes);
    }
  }
  return is_whole && !error;
}

Json parsed_file(const FileTree& files, std::string_view name) {
  const auto file = files.find(name);
  return file == files.end() ? Json{} : parse_yaml(file->second).value_or(Json{});
}

// Moves what is under charts/ out of `files`, by the name of its folder or archive there.
std::map<std::string, FileTree> take_subcharts(FileTree& files, SizeBudget& budget) {
  constexpr std::string_view kFolder = "charts/";
  std::map<std::string, FileTree> subcharts;
  for (auto file = files.lower_bound(kFolder); file != files.end() && file->first.starts_with(kFolder);) {
    const std::string rest = file->first.substr(kFolder.size());
    if (const auto slash = rest.find('/'); slash != std::string::npos) {
      subcharts[rest.substr(0, slash)][rest.substr(slash + 1)] = std::move(file->second);
    } else if (rest.ends_with(".tgz")) {
      subcharts[rest] = unpack_chart(file->second, budget).value_or(FileTree{});
    }
    file = files.erase(file);
  }
  return subcharts;
}

// Of several conditions the first that is set decides, and any condition outranks the tags.
std::string switch_of(const Json& dependency, const ChartPart& parent) {
  if (const auto conditions = split(text_at(dependency, "condition"), ','); !conditions.empty()) {
    const std::string_view first = trim(conditions.front());
    return format("{}{}", first.starts_with("global.") ? "" : parent.values_prefix, first);
  }
  const auto tags = strings_at(dependency, "tags");
  return tags.empty() ? "" : "tags." + tags.front();
}

// Charts of API version v1 list them in a file of their own.
std::vector<Json> uses_of(std::string_view subchart, const FileTree& parent) {
  std::vector<Json> uses;
  for (const char* file : {"Chart.yaml", "requirements.yaml"}) {
    const Json declared = parsed_file(parent, file);
    for (const Json& dependency : items_at(declared, "dependencies")) {
      if (text_at(dependency, "name") == subchart) uses.push_back(dependency);
    }
  }
  if (uses.empty()) uses.emplace_back();
  return uses;
}

bool take_copy_of(const FileTree& files, SizeBudget& budget) {
  return std::ranges::all_of(files,
                             [&](const auto& file) { return budget.take(file.first, file.second.size()); });
}

void add_part(ChartContents& contents, ChartPart part, SizeBudget& budget, int depth = 0) {
  auto subcharts = take_subcharts(part.files, budget);
  const std::size_t index = contents.parts.size();
  contents.parts.push_back(std::move(part));
  if (depth == kDeepestSubchart) return;
  for (auto& [entry, files] : subcharts) {
    const std::string name = string_at(parsed_file(files, "Chart.yaml"), "name");
    if (name.empty()) continue;
    const std::vector<Json> uses = uses_of(name, contents.parts[index].files);
    for (const Json& use : uses) {
      // Aliases of aliases multiply.
      const bool is_last = &use == &uses.back();
      if (budget.is_exceeded() || (!is_last && !take_copy_of(files, budget))) return;
      const ChartPart& parent = contents.parts[index];
      const std::string alias = text_at(use, "alias").empty() ? name : string_at(use, "alias");
      add_part(contents,
               {.name = alias,
                .path = format("{}/charts/{}", parent.path, alias),
                .shown_path = format("{}/charts/{}", parent.shown_path, entry),
                .values_prefix = format("{}{}.", parent.values_prefix, alias),
                .switch_value = switch_of(use, parent),
                .files = is_last ? std::exchange(files, {}) : files},
               budget, depth + 1);
    }
  }
}

Diagnostic not_a_chart(const std::string& shown, std::string why) {
  return {.code = "not-a-chart",
          .message = format("{} is not a Helm chart", shown),
          .notes = {std::move(why)},
          .help = "name the folder that holds Chart.yaml, or an archive made by `helm package`"};
}

Diagnostic chart_too_large(const std::string& shown) {
  return {.code = "file-too-large",
          .message = format("the chart {} unpacks to more than the limit of {}", shown,
                            os::describe_size(kLargestInput))};
}

Result<ChartContents> contents_within(SizeBudget& budget, FileTree files, const std::string& shown,
                                      std::string shown_path) {
  if (!files.contains("Chart.yaml")) return not_a_chart(shown, "it has no Chart.yaml");
  const auto metadata = parse_yaml(files["Chart.yaml"], (os::Path{shown} / "Chart.yaml").string());
  if (!metadata) return metadata.error();
  const std::string name = string_at(*metadata, "name");
  if (name.empty()) return not_a_chart(shown, "its Chart.yaml has no `name`");
  if (shown_path.empty()) shown_path = name;
  ChartContents contents;
  add_part(contents,
           {.name = name, .path = name, .shown_path = std::move(shown_path), .files = std::move(files)},
           budget);
  if (budget.is_exceeded()) return chart_too_large(shown);
  return contents;
}

}  // namespace

const ChartPart* ChartContents::part_of(std::string_view path) const {
  const auto innermost = std::find_if(
      parts.rbegin(), parts.rend(), [&](const ChartPart& part) { return path.starts_with(part.path + "/"); });
  return innermost == parts.rend() ? nullptr : &*innermost;
}

bool ChartContents::mentions(std::string_view text) const {
  return std::ranges::any_of(parts, [&](const ChartPart& part) {
    return std::ranges::any_of(part.files, [&](const auto& file) { return contains(file.second, text); });
  });
}

std::string ChartContents::metadata(std::string_view field) const {
  const Json value = at(parsed_file(parts.front().files, "Chart.yaml"), field);
  if (value.is_double()) return format("{}", value.get_double());
  return value.is_number() ? to_json(value) : string_at(value);
}

Result<ChartContents> chart_contents(FileTree files, const std::string& shown, std::string shown_path) {
  SizeBudget budget{kLargestInput};
  return contents_within(budget, std::move(files), shown, std::move(shown_path));
}

Result<ChartContents> read_chart(const os::Path& path, const std::string& shown) {
  SizeBudget budget{kLargestInput};
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    FileTree files;
    const bool is_whole =
        std::filesystem::exists(path / "Chart.yaml", ignored) && gather_files(path, "", files, budget);
    if (budget.is_exceeded()) return chart_too_large(shown);
    auto contents =
        contents_within(budget, std::move(files), shown, shown.substr(0, shown.find_last_not_of('/') + 1));
    if (contents) contents->has_unread_files = !is_whole;
    return contents;
  }
  const auto bytes = os::read_file(path, kLargestInput);
  if (!bytes) return bytes.error();
  auto files = unpack_chart(*bytes, budget);
  if (budget.is_exceeded()) return chart_too_large(shown);
  if (!files) return not_a_chart(shown, "it cannot be unpacked: " + lowercase(files.error()));
  return contents_within(budget, std::move(*files), shown, "");
}

FileTree files_of_chart(const os::Path& path) {
  SizeBudget budget{kLargestInput};
  if (std::error_code ignored; !std::filesystem::is_directory(path, ignored))
    return unpack_chart(os::read_file(path, kLargestInput).value_or(""), budget).value_or(FileTree{});
  FileTree files;
  gather_files(path, "", files, budget);
  return files;
}

bool is_crd_file(std::string_view name) {
  return name.starts_with("crds/") &&
         (name.ends_with(".yaml") || name.ends_with(".yml") || name.ends_with(".json"));
}

}  // namespace keelson::sources
