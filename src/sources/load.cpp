#include "sources/load.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <system_error>
#include <utility>
#include <vector>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/namespaces.hpp"
#include "manifest/selector.hpp"
#include "sources/bundle_size.hpp"
#include "sources/charts/charts.hpp"
#include "sources/files.hpp"
#include "sources/sops/ciphertext.hpp"
#include "sources/source_reader.hpp"
#include "sources/stack/components.hpp"
#include "sources/stack/selection.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kSourcesAtOnce = 16;

// The paths that the sources read, as they were given.
std::vector<std::string> paths_of(const std::vector<Source>& sources) {
  std::vector<std::string> paths;
  for (const Source& source : sources) {
    paths.push_back(source.location);
    paths.insert(paths.end(), source.chart.values_files.begin(), source.chart.values_files.end());
    for (const std::string& settings : source.chart.set_file) {
      for (const std::string_view pair : split(settings, ','))
        paths.emplace_back(pair.substr(pair.find('=') + 1));
    }
  }
  return paths;
}

Result<> check_standard_input(const std::vector<Source>& sources) {
  if (std::ranges::count(paths_of(sources), "-") <= 1) return {};
  return Diagnostic{.code = "stdin-read-twice",
                    .message = "standard input is named as more than one input",
                    .help = "put all but one of them in files"};
}

SourceInfo info_of(const Source& source) {
  return {.name = source.name,
          .location = shown_name(source.location),
          .needs = source.needs,
          .ignore_fields = source.ignore_fields,
          .wait_for = source.wait_for,
          .replace = source.replace};
}

// One part for each source. Charts come last, since they may ask what the others define.
std::vector<Manifests> read_sources(os::Runtime& runtime, const std::vector<Source>& sources,
                                    const Selector& selector, Keep keep, const Context& context,
                                    std::optional<Lock> lock, std::vector<SourceInfo>& infos) {
  std::vector<Manifests> parts(sources.size());
  for (const Source& source : sources) infos.push_back(info_of(source));
  Helm helm{runtime};
  const Downloads downloads{runtime, helm, std::move(lock)};
  Charts charts{runtime, context, helm, downloads};
  const auto mode = context.is_only_checked ? Sops::ForManifests::Blank : Sops::ForManifests::Decrypt;
  std::vector<SourceReader> readers;
  readers.reserve(sources.size());
  for (const Source& source : sources) readers.emplace_back(runtime, source, mode);
  BundleSize size;
  const auto read = [&](std::size_t i) {
    if (sources[i].type == Source::Type::Chart) {
      charts.add(sources[i], readers[i].patches(parts[i]), parts[i], infos[i]);
    } else if (const auto fits = size.check(); !fits) {
      parts[i].diagnostics = {fits.error()};
    } else {
      parts[i] = readers[i].read(downloads, keep);
      size.add(parts[i]);
      if (!has_errors(parts[i])) readers[i].patch(context.ns, parts[i]);
      context.tell(sources[i].name, event::Component::Stage::Loaded);
    }
  };
  for_each_index(runtime.loop(), sources.size(), read, kSourcesAtOnce);
  std::vector<std::string> namespaces;
  namespaces.reserve(sources.size());
  for (const Source& source : sources) namespaces.push_back(source.ns.empty() ? context.ns : source.ns);
  charts.render(parts, infos, std::move(namespaces), selector);
  for (std::size_t i = 0; i < sources.size(); ++i) readers[i].finish(parts[i], infos[i]);
  return parts;
}

void add_namespace(Objects& objects, const Source& source, std::size_t index) {
  const auto is_it = [&](const Object& object) {
    return object.key == kinds::kNamespace && object.key.name == source.ns;
  };
  if (std::ranges::any_of(objects, is_it)) return;
  objects.push_back(make_object(bare_namespace(source.ns), {shown_name(source.location)}));
  objects.back().source.index = index;
}

// A Namespace that several sources create goes to the same one whatever their order. One that belongs to a
// source that is left out stays with it, and keeps what that one's manifest sets.
void add_namespaces(Objects& objects, const std::vector<Source>& sources,
                    const std::vector<std::string>& only, const History& history) {
  std::vector<std::size_t> order(sources.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return sources[i].name; });
  for (const std::size_t i : order) {
    const auto held = history.namespaces.find(sources[i].ns);
    if (!only.empty() && held != history.namespaces.end() && !includes(only, held->second)) continue;
    if (sources[i].create_namespace && !sources[i].ns.empty()) add_namespace(objects, sources[i], i);
  }
}

// A source that is left out still has its place in the record, so no component may go on from that.
Context without_unnamed(const std::vector<Source>& left_out, Context context) {
  for (const Source& source : left_out) {
    for (std::vector<SourceInfo>& recorded : context.history.recent) {
      std::erase_if(recorded, [&](const SourceInfo& then) {
        return source.name.empty() && then.name.empty() && then.location == shown_name(source.location);
      });
    }
  }
  return context;
}

Manifests combine(const std::vector<Source>& sources, std::vector<Manifests> parts) {
  Manifests all;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    for (Object& object : parts[i].objects) {
      object.source.index = i;
      // Preparing takes it away again from kinds that have none.
      if (object.key.ns.empty() && !sources[i].ns.empty()) object.set_namespace(sources[i].ns);
    }
    append(all, std::move(parts[i]));
  }
  return all;
}

bool are_all_charts(const std::vector<Source>& sources) {
  return !sources.empty() && std::ranges::all_of(sources, [](const Source& source) {
    return source.type == Source::Type::Chart;
  });
}

Diagnostic nothing_found(const std::vector<Source>& sources, const Inputs& inputs) {
  if (sources.empty() && !inputs.only.empty())
    return {.code = "no-objects", .message = format("{} is disabled", inputs.only.front())};
  if (sources.empty()) {
    return {.code = "no-objects",
            .message = "no input was given",
            .help = "name one with -f, -k or --chart, or list them in a keelson.yaml"};
  }
  std::vector<std::string> names;
  names.reserve(sources.size());
  for (const Source& source : sources) names.push_back(shown_name(source.location));
  Diagnostic nothing{.code = "no-objects", .message = format("there are no objects in {}", some_of(names))};
  const auto folder = std::ranges::find_if(sources, [](const Source& source) {
    std::error_code ignored;
    return source.type == Source::Type::Manifests && std::filesystem::is_directory(source.location, ignored);
  });
  if (folder != sources.end()) {
    nothing.notes.emplace_back("of a folder, only the .yaml, .yml and .json files are read");
    if (!folder->recursive) nothing.help = "pass -R to read the folders within it too";
  }
  return nothing;
}

Diagnostic nothing_selected(std::size_t found, const Inputs& inputs) {
  return {.code = "no-objects",
          .message = format("no objects match the selector \"{}\"", inputs.selector),
          .notes = {format("the input has {}", count_of(found, "object"))}};
}

}  // namespace

Manifests load(os::Runtime& runtime, const Inputs& inputs, const Context& context) {
  const auto selection = select_sources(inputs);
  if (!selection) return {.diagnostics = selection.error()};
  const std::vector<Source>& sources = selection->sources;
  if (const auto once = check_standard_input(sources); !once) return {.diagnostics = {once.error()}};
  if (const auto fits = check_size_of_files(runtime, sources); !fits) return {.diagnostics = {fits.error()}};
  auto lock = read_lock(selection->lock_file);
  if (!lock) return {.diagnostics = {lock.error()}};
  const auto parsed = Selector::parse(inputs.selector);
  const Selector selector = parsed.value_or(Selector{});

  const Keep keep = inputs.keep_text ? Keep::Text : Keep::Values;
  Provenance provenance{.environment = selection->environment,
                        .is_partial = !trim(inputs.selector).empty(),
                        .only = inputs.only};
  for (const Source& source : sources) context.tell(source.name, event::Component::Stage::Loading);
  Context narrowed = without_unnamed(selection->left_out, context);
  narrowed.rerenders = inputs.rerender;
  narrowed.leaves_some_out = !inputs.only.empty();
  Manifests all = combine(sources, read_sources(runtime, sources, selector, keep, narrowed, std::move(*lock),
                                                provenance.sources));
  if (const auto fits = check_size(all); !fits) return {.diagnostics = {fits.error()}};
  all.provenance = std::move(provenance);
  if (!parsed) all.diagnostics.push_back(parsed.error());
  const std::size_t found = all.objects.size();
  std::erase_if(all.objects,
                [&](const Object& object) { return !selector.matches(at(object.body, "metadata.labels")); });
  append(all, {.diagnostics = refuse_ciphertext(all.objects)});
  const bool is_switched_off = found == 0 && context.api != nullptr &&
                               (are_all_charts(sources) || (sources.empty() && !inputs.only.empty()));
  if (all.objects.empty() && !has_errors(all) && !is_switched_off && !has_sealed_objects(all)) {
    all.diagnostics.push_back(found == 0 ? nothing_found(sources, inputs) : nothing_selected(found, inputs));
  }
  add_namespaces(all.objects, sources, inputs.only, context.history);
  return all;
}

std::optional<std::string> stream_among(const Inputs& inputs) {
  const auto selection = select_sources(inputs);
  for (const std::string& path : selection ? paths_of(selection->sources) : std::vector<std::string>{}) {
    if (std::error_code absent; path == "-" || is_other(std::filesystem::status(path, absent))) return path;
  }
  return std::nullopt;
}

bool may_have_charts(const Inputs& inputs) {
  return !inputs.charts.empty() || !inputs.stack.empty() ||
         std::ranges::count(inputs.sources, Source::Type::Chart, &Source::type) > 0;
}

bool needs_context(const Inputs& inputs) {
  return may_have_charts(inputs) || !component_names(inputs.sources).empty();
}

}  // namespace keelson::sources
