#include "sources/load.hpp"

#include <algorithm>
#include <functional>
#include <system_error>
#include <utility>
#include <vector>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "manifest/selector.hpp"
#include "os/download.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kSourcesAtOnce = 16;

// One input, of whatever sort.
struct Source {
  std::string name;  // Safe to show.
  std::function<Manifests()> read;
};

Manifests read_bytes(const Result<std::string>& bytes, std::string_view name, Keep keep) {
  if (!bytes) return {.diagnostics = {bytes.error()}};
  return read_manifests(*bytes, name, keep);
}

Source source_at(os::Runtime& runtime, const std::string& path, bool recursive, Keep keep) {
  if (path == "-") {
    return {"<stdin>", [&runtime, keep] {
              return read_bytes(os::read_standard_input(runtime, kLargestInput), "<stdin>", keep);
            }};
  }
  if (const std::string start = lowercase(path.substr(0, 8));
      start.starts_with("http://") || start == "https://") {
    const std::string name = os::redact_url(path);
    return {name, [&runtime, path, name, keep] {
              return read_bytes(os::download(runtime, path, kLargestInput), name, keep);
            }};
  }
  return {path, [&runtime, path, recursive, keep] { return read_path(runtime, path, recursive, keep); }};
}

std::vector<Source> sources_of(os::Runtime& runtime, const Inputs& inputs) {
  std::vector<Source> sources;
  std::vector<std::string_view> seen;
  for (const std::string& path : inputs.paths) {
    // Two readers of one stream would each get a part of it.
    if (includes(seen, path)) continue;
    seen.emplace_back(path);
    sources.push_back(
        source_at(runtime, path, inputs.recursive, inputs.keep_text ? Keep::Text : Keep::Values));
  }
  return sources;
}

Manifests read_sources(Loop& loop, const std::vector<Source>& sources) {
  std::vector<Manifests> parts(sources.size());
  for_each_index(
      loop, sources.size(), [&](std::size_t i) { parts[i] = sources[i].read(); }, kSourcesAtOnce);
  Manifests all;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Object& object : parts[i].objects) object.source = i;
    append(all, std::move(parts[i]));
  }
  return all;
}

Diagnostic nothing_found(const std::vector<Source>& sources, const Inputs& inputs) {
  if (sources.empty())
    return {.code = "no-objects", .message = "no input was given", .help = "name one with -f"};
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(source.name);
  Diagnostic nothing{.code = "no-objects", .message = format("there are no objects in {}", some_of(names))};
  const auto is_folder = [](const std::string& path) {
    std::error_code ignored;
    return std::filesystem::is_directory(path, ignored);
  };
  if (std::ranges::any_of(inputs.paths, is_folder)) {
    nothing.notes.emplace_back("of a folder, only the .yaml, .yml and .json files are read");
    if (!inputs.recursive) nothing.help = "pass -R to read the folders within it too";
  }
  return nothing;
}

Diagnostic nothing_selected(std::size_t found, const Inputs& inputs) {
  return {.code = "no-objects",
          .message = format("no objects match the selector \"{}\"", inputs.selector),
          .notes = {format("the input has {}", count_of(found, "object"))}};
}

}  // namespace

Manifests load(os::Runtime& runtime, const Inputs& inputs) {
  const std::vector<Source> sources = sources_of(runtime, inputs);
  Manifests all = read_sources(runtime.loop(), sources);
  const std::size_t found = all.objects.size();
  if (const auto selector = Selector::parse(inputs.selector)) {
    std::erase_if(all.objects, [&](const Object& object) {
      return !selector->matches(at(object.body, "metadata.labels"));
    });
  } else {
    all.diagnostics.push_back(selector.error());
  }
  const bool has_failed = std::ranges::count(all.diagnostics, Severity::Error, &Diagnostic::severity) > 0;
  if (all.objects.empty() && !has_failed) {
    all.diagnostics.push_back(found == 0 ? nothing_found(sources, inputs) : nothing_selected(found, inputs));
  }
  return all;
}

}  // namespace keelson::sources
