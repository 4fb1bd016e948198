#include "report/component_report.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <map>
#include <set>

#include "base/text.hpp"

namespace keelson::report {
namespace {

std::string or_dash(const std::string& text) { return text.empty() ? "-" : text; }

bool is_chart(const AppSource& source) { return !source.chart.empty(); }

ObjectHealth worst_health(const std::set<ObjectHealth>& found) {
  constexpr std::array kWorstFirst{ObjectHealth::Failed, ObjectHealth::Missing, ObjectHealth::Unknown,
                                   ObjectHealth::Progressing};
  const auto* const worst =
      std::ranges::find_if(kWorstFirst, [&](ObjectHealth health) { return found.contains(health); });
  return worst != kWorstFirst.end() ? *worst : ObjectHealth::Ready;
}

Row component_row(const AppSource& source, const std::vector<const ObjectStatus*>& objects) {
  std::size_t ready = 0, drifted = 0;
  std::set<ObjectHealth> healths;
  for (const ObjectStatus* one : objects) {
    if (one->healthy()) ++ready;
    if (one->drift != Drift::None) ++drifted;
    healths.insert(one->health);
  }
  return {source.name.empty() ? "(no name)" : source.name,
          or_dash(source.chart),
          or_dash(source.version),
          format("{}/{}", ready, objects.size()),
          std::string{to_string(worst_health(healths))},
          drifted == 0 ? "-" : count_of(drifted, "object")};
}

}  // namespace

bool has_components(const AppRevision& revision) {
  return std::ranges::any_of(revision.sources, [](const AppSource& source) { return !source.name.empty(); });
}

bool has_charts(const AppRevision& revision) { return std::ranges::any_of(revision.sources, is_chart); }

Row chart_cells(const AppRevision& revision) {
  const auto charts = static_cast<std::size_t>(std::ranges::count_if(revision.sources, is_chart));
  if (charts != 1) return {charts == 0 ? "-" : count_of(charts, "chart"), "-", "-"};
  const AppSource& source = *std::ranges::find_if(revision.sources, is_chart);
  return {source.chart, or_dash(source.version), or_dash(source.app_version)};
}

std::string changed_cell(const AppRevision& revision) {
  std::vector<std::string> words;
  for (const std::string& name : revision.changed) {
    const auto source = std::ranges::find(revision.sources, name, &AppSource::name);
    const std::string detail = source == revision.sources.end() ? "(removed)" : source->version;
    words.push_back(detail.empty() ? name : format("{} {}", name, detail));
  }
  return or_dash(join(words, ", "));
}

std::vector<Row> component_rows(const AppStatus& status, const std::vector<std::string>& only) {
  if (status.app.revisions.empty() || !has_components(status.app.revisions.back())) return {};
  std::map<std::string_view, std::vector<const ObjectStatus*>> members;
  for (const ObjectStatus& one : status.objects) members[one.component].push_back(&one);
  std::vector<Row> rows{{"COMPONENT", "CHART", "VERSION", "READY", "HEALTH", "DRIFT"}};
  for (const AppSource& source : status.app.revisions.back().sources) {
    if (!source.name.empty() && (only.empty() || includes(only, source.name)))
      rows.push_back(component_row(source, members[source.name]));
  }
  if (members.contains("")) rows.push_back(component_row({}, members.at("")));
  return rows;
}

}  // namespace keelson::report
