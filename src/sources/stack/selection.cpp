#include "sources/stack/selection.hpp"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "keelson/stack.hpp"
#include "manifest/names.hpp"
#include "ownership/unknown_names.hpp"
#include "sources/files.hpp"
#include "sources/stack/components.hpp"

namespace keelson::sources {
namespace {

struct ValuesOption {
  std::string_view flag, form;
  std::vector<std::string> ChartOptions::*words;
};

constexpr std::array kValuesOptions{ValuesOption{"--values", "FILE", &ChartOptions::values_files},
                                    ValuesOption{"--set", "KEY=VALUE", &ChartOptions::set},
                                    ValuesOption{"--set-string", "KEY=TEXT", &ChartOptions::set_string},
                                    ValuesOption{"--set-literal", "KEY=TEXT", &ChartOptions::set_literal},
                                    ValuesOption{"--set-json", "KEY=JSON", &ChartOptions::set_json},
                                    ValuesOption{"--set-file", "KEY=FILE", &ChartOptions::set_file}};

bool is_disabled(const Source& source) { return !source.name.empty() && source.location.empty(); }

// Empty unless the word starts with what could be a component's name, and a colon.
std::string addressee_of(const std::string& word) {
  std::string name = word.substr(0, word.find(':'));
  return name != word && is_dns_label(name) && !is_url(word) ? name : "";
}

// Values given as text win over every file, but a file for this run must win over them.
Result<> turn_values_into_files(ChartOptions& options, std::optional<os::TemporaryFolder>& folder,
                                const std::string& component) {
  for (const std::string& text : std::exchange(options.values, {})) {
    if (!folder) {
      auto made = os::TemporaryFolder::create();
      if (!made) return made.error();
      folder = std::move(*made);
    }
    const os::Path file = folder->path() / format("{}.{}.yaml", component, options.values_files.size());
    if (auto written = os::write_file(file, text); !written) return written;
    options.values_files.push_back(file);
  }
  return {};
}

// The word itself is never quoted, as it may hold a password.
Diagnostic unaddressed(const ValuesOption& option, const std::string& name,
                       const std::vector<std::string>& names) {
  if (!name.empty()) return ownership::no_such_component(name, names);
  return {
      .code = "chart-options",
      .message = format("{} does not say which component it is for", option.flag),
      .help = format("write {} NAME:{}; the components are {}", option.flag, option.form, join(names, ", "))};
}

Result<> hand_out(const ValuesOption& option, Inputs& inputs, std::optional<os::TemporaryFolder>& folder) {
  const std::vector<std::string> names = component_names(inputs.sources);
  for (const std::string& word : std::exchange(inputs.chart_options.*option.words, {})) {
    const std::string name = addressee_of(word);
    if (!includes(names, name)) {
      if (inputs.charts.empty() && !names.empty()) return unaddressed(option, name, names);
      (inputs.chart_options.*option.words).push_back(word);
      continue;
    }
    Source& component = *std::ranges::find(inputs.sources, name, &Source::name);
    if (component.type != Source::Type::Chart && !is_disabled(component)) {
      return Diagnostic{.code = "chart-options",
                        .message = format("{} gives values to `{}`, which is not a chart", option.flag, name),
                        .help = "change its objects with `patches`"};
    }
    if (option.words == &ChartOptions::values_files) {
      if (auto turned = turn_values_into_files(component.chart, folder, name); !turned) return turned;
    }
    (component.chart.*option.words).push_back(word.substr(name.size() + 1));
  }
  return {};
}

Result<> check_chart_options(const Inputs& inputs) {
  if (inputs.charts.size() == 1 || inputs.chart_options == ChartOptions{}) return {};
  return Diagnostic{
      .code = "chart-options",
      .message = inputs.charts.empty()
                     ? "values or other options were given for a chart, but no chart was"
                     : format("values and other options fit one chart, not {}", inputs.charts.size()),
      .help = "pass them with a single --chart, or give each chart its own in a keelson.yaml"};
}

std::vector<Source> sources_of(const Inputs& inputs) {
  std::vector<Source> sources;
  // Two readers of one stream would each get a part of it.
  const auto add = [&](const Source& source) {
    if (!includes(sources, source)) sources.push_back(source);
  };
  for (const std::string& path : inputs.paths) add({.location = path, .recursive = inputs.recursive});
  for (const std::string& path : inputs.kustomizations) add({Source::Type::Kustomization, path});
  for (const std::string& chart : inputs.charts) {
    add({.type = Source::Type::Chart, .location = chart, .chart = inputs.chart_options});
  }
  std::ranges::for_each(inputs.sources, add);
  return sources;
}

Diagnostics check_names(const std::vector<Source>& sources, const std::vector<std::string>& only) {
  Diagnostics errors;
  for (const ComponentMistake& mistake : check_components(sources))
    errors.push_back({.code = "invalid-stack", .message = mistake.message, .help = mistake.help});
  const std::vector<std::string> names = component_names(sources);
  for (const std::string& name : only) {
    if (!includes(names, name)) errors.push_back(ownership::no_such_component(name, names));
  }
  return errors;
}

}  // namespace

Result<Selection, Diagnostics> select_sources(Inputs inputs) {
  if (!inputs.stack.empty()) {
    const auto stack = read_stack(inputs.stack, inputs.environment);
    if (!stack) return stack.error();
    add_stack(inputs, *stack);
  }
  Selection selection{.environment = inputs.environment, .lock_file = inputs.lock_file};
  for (const ValuesOption& option : kValuesOptions) {
    if (const auto handed = hand_out(option, inputs, selection.folder); !handed)
      return Diagnostics{handed.error()};
  }
  // These two hold for every chart of the run.
  const bool reuses_values = std::exchange(inputs.chart_options.reuse_values, false);
  const bool keeps_generated = std::exchange(inputs.chart_options.keep_generated, false);
  if (const auto fits = check_chart_options(inputs); !fits) return Diagnostics{fits.error()};
  std::vector<Source> all = sources_of(inputs);
  if (Diagnostics errors = check_names(all, inputs.only); !errors.empty()) return errors;
  const bool has_any = !all.empty();
  std::erase_if(all, is_disabled);
  if (has_any && all.empty() && inputs.only.empty()) {
    return Diagnostics{{.code = "no-objects",
                        .message = "every component is disabled",
                        .help = "enable one, or remove the app with `keelson delete`"}};
  }
  for (Source& source : all) {
    source.chart.reuse_values = source.chart.reuse_values || reuses_values;
    source.chart.keep_generated = source.chart.keep_generated || keeps_generated;
    const bool is_wanted = inputs.only.empty() || includes(inputs.only, source.name);
    (is_wanted ? selection.sources : selection.left_out).push_back(std::move(source));
  }
  return selection;
}

}  // namespace keelson::sources
