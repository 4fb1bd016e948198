#include "sources/charts/chart_advice.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "manifest/catalog.hpp"
#include "manifest/kinds.hpp"
#include "manifest/reader.hpp"
#include "manifest/yaml/yaml.hpp"
#include "sources/charts/template_text.hpp"

namespace keelson::sources {
namespace {

// The line at which a file, templated or not, names the kind in a CRD.
std::optional<int> line_defining(std::string_view name, std::string_view text, const GroupKind& kind) {
  if (!contains(text, kinds::kCrd.kind) || !contains(text, kind.kind) || !contains(text, kind.group))
    return {};
  if (is_crd_file(name)) {
    for (const Object& object : read_manifests(text, name, Keep::Values).objects) {
      if (object.key == kinds::kCrd && kind_defined_by(object.body) == kind) return object.where.line;
    }
  }
  if (lines_setting(text, "group", kind.group, Indent::Any).empty()) return {};
  const auto instances = lines_setting(text, "kind", kind.kind, Indent::None);
  for (const int line : lines_setting(text, "kind", kind.kind, Indent::Any)) {
    if (!includes(instances, line)) return line;
  }
  return {};
}

// With their names as the user of the whole chart writes them.
std::vector<Guard> guards_in(const ChartPart& part, std::string_view text, int line) {
  std::vector<Guard> guards = guards_at(text, line);
  for (Guard& guard : guards) {
    if (!guard.value.starts_with("global.")) guard.value.insert(0, part.values_prefix);
  }
  return guards;
}

std::string names_of(const std::vector<Guard>& guards) {
  std::vector<std::string> names;
  for (const Guard& guard : guards) {
    if (!includes(names, guard.value)) names.push_back(guard.value);
  }
  return join(names, ", ");
}

// A setting that makes the value true or false to a template, and is of the type of its default.
std::optional<std::string> setting_for(const ChartPart& part, const Guard& guard, bool truth) {
  if (guard.needs == Guard::Needs::Unknown) return std::nullopt;
  const auto file = part.files.find("values.yaml");
  const auto defaults = parse_yaml(file != part.files.end() ? file->second : "");
  const std::size_t prefix = guard.value.starts_with(part.values_prefix) ? part.values_prefix.size() : 0;
  const Json value = defaults ? at(*defaults, std::string_view{guard.value}.substr(prefix)) : Json();
  if (value.is_null() || value.is_bool()) return format("{}={}", guard.value, truth);
  // Only the user knows what such a value should hold.
  if (truth) return std::nullopt;
  return format("{}={}", guard.value, value.is_string() ? "" : value.is_number() ? "0" : "null");
}

// The innermost switch takes the least else away.
KindAdvice way_to_drop(const Object& object, const ChartPart& part, std::string_view text) {
  int line = object.where.line;
  if (line == 0) {
    const auto lines = lines_setting(text, "kind", object.key.kind, Indent::Any);
    line = lines.empty() ? 0 : lines.front();
  }
  std::vector<Guard> guards = guards_in(part, text, line);
  if (!part.switch_value.empty()) guards.insert(guards.begin(), {part.switch_value, Guard::Needs::True});
  if (guards.empty()) return {};
  KindAdvice advice{.notes = {format("{} emits it depending on {}", object.where.file, names_of(guards))}};
  for (const Guard& guard : std::views::reverse(guards)) {
    if (auto setting = setting_for(part, guard, guard.needs == Guard::Needs::False)) {
      advice.ways_to_drop.push_back(std::move(*setting));
      break;
    }
  }
  return advice;
}

}  // namespace

bool ChartAdvisor::is_off(const ChartPart& part) const {
  const auto first = rendered_.lower_bound(part.path + "/");
  return !part.switch_value.empty() &&
         (first == rendered_.end() || !first->first.starts_with(part.path + "/"));
}

KindAdvice ChartAdvisor::way_to_define(const ChartPart& part, const std::string& name, int line) const {
  const std::string file = format("{}/{}", part.shown_path, name);
  KindAdvice advice;
  std::vector<std::string> settings;
  for (const ChartPart& outer : chart_.parts) {
    if (!(part.path + "/").starts_with(outer.path + "/") || !is_off(outer)) continue;
    if (settings.empty()) {
      advice.notes.push_back(format("the subchart {} ships its CRD, in {}, but is switched off by {}",
                                    part.name, file, outer.switch_value));
    }
    settings.push_back(outer.switch_value + "=true");
  }
  const auto guards = is_crd_file(name) ? std::vector<Guard>{} : guards_in(part, part.files.at(name), line);
  for (const Guard& guard : guards) {
    auto setting = setting_for(part, guard, guard.needs == Guard::Needs::True);
    if (setting && !includes(settings, *setting)) settings.push_back(std::move(*setting));
  }
  if (!guards.empty())
    advice.notes.push_back(format("{} emits its CRD depending on {}", file, names_of(guards)));
  if (advice.notes.empty())
    advice.notes.push_back(format("{} has its CRD, but was left out of the bundle", file));
  if (!settings.empty()) advice.ways_to_define.push_back(join(settings, ","));
  return advice;
}

const KindAdvice& ChartAdvisor::ways_to_define(const GroupKind& kind) {
  const auto [known, is_new] = definitions_.try_emplace(kind);
  if (!is_new) return known->second;
  for (const ChartPart& part : chart_.parts) {
    for (const auto& [name, text] : part.files) {
      if (const auto line = line_defining(name, text, kind))
        known->second.add(way_to_define(part, name, *line));
    }
  }
  return known->second;
}

std::shared_ptr<const KindAdvice> ChartAdvisor::advice_for(const Object& object, const ChartPart& part,
                                                           std::string_view text) {
  KindAdvice advice = ways_to_define(object.key.group_kind());
  advice.add(way_to_drop(object, part, text));
  return advice.notes.empty() ? nullptr : std::make_shared<const KindAdvice>(std::move(advice));
}

}  // namespace keelson::sources
