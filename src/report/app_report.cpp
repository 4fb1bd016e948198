#include "report/app_report.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "report/component_report.hpp"
#include "report/diagnostics.hpp"
#include "report/json_forms.hpp"
#include "report/printable.hpp"
#include "report/table.hpp"

namespace keelson::report {
namespace {

constexpr std::size_t kDiagnosesShown = 10;

// The objects whose status `before` does not have. Both are sorted by key.
std::vector<const ObjectStatus*> changed_since(const AppStatus& before, const AppStatus& status) {
  std::vector<const ObjectStatus*> changed;
  for (const ObjectStatus& now : status.objects) {
    const auto then = std::ranges::lower_bound(before.objects, now.object, {}, &ObjectStatus::object);
    if (then == before.objects.end() || *then != now) changed.push_back(&now);
  }
  return changed;
}

// Takes the columns with these headers out of a table.
void drop_columns(std::vector<Row>& rows, const Row& headers) {
  for (const std::string& header : headers) {
    const auto column = std::ranges::find(rows.front(), header) - rows.front().begin();
    for (Row& row : rows) row.erase(row.begin() + column);
  }
}

// Only the rows that `before` lacks.
std::string components_table(std::vector<Row> rows, const std::vector<Row>& before, Style style) {
  const Row header = rows.front();
  std::erase_if(rows, [&](const Row& row) { return row != header && includes(before, row); });
  return rows.size() == 1 ? "" : render_table(std::move(rows), style) + "\n";
}

std::string objects_table(const std::vector<const ObjectStatus*>& objects, bool with_components,
                          Verbosity verbosity, Style style) {
  std::vector<Row> rows{{"COMPONENT", "NAMESPACE", "OBJECT", "HEALTH", "DRIFT", "DETAIL"}};
  for (const ObjectStatus* one : objects) {
    std::vector<std::string> details;
    if (!one->healthy()) details.push_back(one->reason);
    if (const auto& fields = one->drifted_fields; !fields.empty())
      details.push_back(verbosity == Verbosity::Verbose ? join(fields, ", ") : some_of(fields));
    rows.push_back(
        {one->component.empty() ? "-" : one->component, one->object.ns.empty() ? "-" : one->object.ns,
         kubectl_name(one->object), std::string{to_string(one->health)},
         std::string{one->drift == Drift::None ? "-" : to_string(one->drift)}, join(details, "; ")});
  }
  if (!with_components) drop_columns(rows, {"COMPONENT"});
  return objects.empty() ? "" : render_table(std::move(rows), style) + "\n";
}

// Those with most to tell come first, as a missing object needs no more words than its row.
std::string diagnoses_of(std::vector<const ObjectStatus*> objects, Verbosity verbosity, Style style) {
  std::erase_if(objects, [](const ObjectStatus* one) { return !one->diagnosis; });
  std::ranges::stable_sort(objects, {},
                           [](const ObjectStatus* one) { return one->diagnosis->notes.empty(); });
  const std::size_t shown =
      verbosity == Verbosity::Verbose ? objects.size() : std::min(objects.size(), kDiagnosesShown);
  std::string text;
  for (std::size_t i = 0; i < shown; ++i) text += render(*objects[i]->diagnosis, style) + "\n";
  if (shown < objects.size()) text += format("and {} more; -v explains them all\n\n", objects.size() - shown);
  return text;
}

bool needs_no_attention(const ObjectStatus* one) { return one->healthy() && one->drift == Drift::None; }

std::size_t count_drifted(const AppStatus& status) {
  return status.objects.size() -
         static_cast<std::size_t>(std::ranges::count(status.objects, Drift::None, &ObjectStatus::drift));
}

std::string closing_line(const AppStatus& status, Style style) {
  const AppSummary& app = status.app;
  const auto& objects = status.objects;
  const auto ready = std::ranges::count_if(objects, &ObjectStatus::healthy);
  const auto unverified = std::ranges::count(objects, ObjectHealth::Unverified, &ObjectStatus::health);
  const std::size_t drifted = count_drifted(status);
  const std::string verdict =
      printable_line(format("app {}/{} is {}", app.ns, app.name, status.healthy() ? "healthy" : "unhealthy"));
  return format("{}: {} of {} ready{}; {}; {}{}{}\n",
                style.paint(status.healthy() ? TextStyle::Green : TextStyle::Red, verdict), ready,
                count_of(objects.size(), "object"),
                unverified == 0 ? "" : format(" ({} not verified)", unverified),
                drifted == 0 ? "no drift" : format("{} drifted", drifted),
                app.environment.empty() ? "" : printable_line(format("environment {}, ", app.environment)),
                app.revisions.empty() ? "" : format("revision {}, ", app.revisions.back().number),
                to_string(app.state));
}

JsonArray json_of_sources(const std::vector<AppSource>& sources) {
  JsonArray items;
  for (const AppSource& source : sources) {
    items.emplace_back(JsonObject{{"name", source.name},
                                  {"chart", source.chart},
                                  {"version", source.version},
                                  {"appVersion", source.app_version},
                                  {"revision", source.revision}});
  }
  return items;
}

Json json_of_problem(const std::optional<Diagnostic>& problem) {
  return problem ? Json(json_of(*problem)) : Json();
}

}  // namespace

std::string render_apps(const std::vector<AppSummary>& apps, bool with_namespaces, Style style) {
  std::vector<Row> rows{{"NAMESPACE", "NAME", "STATE", "REVISION", "OBJECTS", "UPDATED", "CHART", "VERSION",
                         "APP VERSION", "ENVIRONMENT"}};
  bool with_charts = false, with_environments = false;
  for (const AppSummary& app : apps) {
    Row& row = rows.emplace_back(Row{app.ns, app.name, std::string{to_string(app.state)}});
    if (!app.revisions.empty()) {
      const AppRevision& latest = app.revisions.back();
      const Row chart = chart_cells(latest);
      row.insert(row.end(), {std::to_string(latest.number), std::to_string(latest.objects), latest.time});
      row.insert(row.end(), chart.begin(), chart.end());
      if (!app.environment.empty()) row.push_back(app.environment);
      with_charts = with_charts || has_charts(latest);
      with_environments = with_environments || !app.environment.empty();
    }
    row.resize(rows.front().size(), "-");
  }
  if (!with_namespaces) drop_columns(rows, {"NAMESPACE"});
  if (!with_charts) drop_columns(rows, {"CHART", "VERSION", "APP VERSION"});
  if (!with_environments) drop_columns(rows, {"ENVIRONMENT"});
  return render_table(std::move(rows), style);
}

std::string render_history(const AppSummary& app, Style style) {
  std::vector<Row> rows{
      {"REVISION", "STATE", "OBJECTS", "TIME", "DESCRIPTION", "CHART", "VERSION", "APP VERSION", "CHANGED"}};
  for (const AppRevision& revision : app.revisions) {
    Row row{std::to_string(revision.number), std::string{to_string(revision.state)},
            std::to_string(revision.objects), revision.time, revision.description};
    for (std::string& cell : chart_cells(revision)) row.push_back(std::move(cell));
    row.push_back(changed_cell(revision));
    rows.push_back(std::move(row));
  }
  // A component's version stands beside its name.
  const bool with_components = std::ranges::any_of(app.revisions, has_components);
  if (with_components || std::ranges::none_of(app.revisions, has_charts))
    drop_columns(rows, {"CHART", "VERSION", "APP VERSION"});
  if (!with_components) drop_columns(rows, {"CHANGED"});
  return render_table(std::move(rows), style);
}

std::string render_status(const AppStatus& status, const AppStatus& before, Verbosity verbosity, Style style,
                          const std::vector<std::string>& only) {
  auto changed = changed_since(before, status);
  if (verbosity == Verbosity::Quiet) return diagnoses_of(changed, verbosity, style);
  const std::vector<Row> components = component_rows(status, only);
  std::string text =
      components.empty() ? "" : components_table(components, component_rows(before, only), style);
  if (!components.empty() && verbosity != Verbosity::Verbose) std::erase_if(changed, needs_no_attention);
  text +=
      objects_table(changed, !components.empty(), verbosity, style) + diagnoses_of(changed, verbosity, style);
  if (!status.retired.empty() && status.retired != before.retired) {
    std::vector<std::string> names;
    names.reserve(status.retired.size());
    for (const ObjectKey& key : status.retired) names.push_back(to_string(key));
    text += format("{} {}\n", style.paint(TextStyle::Yellow, "no longer in the bundle:"),
                   printable_line(verbosity == Verbosity::Verbose ? join(names, ", ") : some_of(names)));
  }
  return text + closing_line(status, style);
}

std::string render_statuses(const std::vector<AppStatus>& statuses, Verbosity verbosity, Style style) {
  std::vector<Row> rows{{"NAMESPACE", "NAME", "STATE", "READY", "HEALTH", "DRIFT"}};
  std::string details;
  for (const AppStatus& status : statuses) {
    const AppSummary& app = status.app;
    const std::size_t drifted = count_drifted(status);
    rows.push_back({app.ns, app.name, std::string{to_string(app.state)},
                    format("{}/{}", std::ranges::count_if(status.objects, &ObjectStatus::healthy),
                           status.objects.size()),
                    app.problem        ? "unknown"
                    : status.healthy() ? "healthy"
                                       : "unhealthy",
                    drifted == 0 ? "-" : count_of(drifted, "object")});
    if (app.problem) {
      details += "\n" + render(*app.problem, style);
    } else if (!status.healthy() || drifted > 0) {
      std::vector<const ObjectStatus*> objects = changed_since({}, status);
      std::erase_if(objects, needs_no_attention);
      details += "\n" + closing_line(status, style) +
                 objects_table(objects, !component_rows(status, {}).empty(), verbosity, style) +
                 diagnoses_of(objects, verbosity, style);
    }
  }
  return (verbosity == Verbosity::Quiet ? "" : render_table(std::move(rows), style)) + details;
}

JsonObject json_of(const AppSummary& app) {
  JsonArray revisions;
  for (const AppRevision& revision : app.revisions) {
    revisions.emplace_back(JsonObject{{"number", revision.number},
                                      {"state", to_string(revision.state)},
                                      {"time", revision.time},
                                      {"description", revision.description},
                                      {"objects", revision.objects},
                                      {"sources", json_of_sources(revision.sources)},
                                      {"changed", to_array(revision.changed)}});
  }
  return {{"namespace", app.ns},
          {"name", app.name},
          {"state", to_string(app.state)},
          {"revision", app.revisions.empty() ? Json() : Json(app.revisions.back().number)},
          {"revisions", std::move(revisions)},
          {"problem", json_of_problem(app.problem)},
          {"environment", app.environment}};
}

JsonObject json_of(const AppStatus& status) {
  JsonArray objects, retired;
  for (const ObjectStatus& one : status.objects) {
    objects.emplace_back(JsonObject{{"object", json_of(one.object)},
                                    {"health", to_string(one.health)},
                                    {"reason", one.reason},
                                    {"drift", to_string(one.drift)},
                                    {"driftedFields", to_array(one.drifted_fields)},
                                    {"diagnosis", json_of_problem(one.diagnosis)},
                                    {"component", one.component}});
  }
  for (const ObjectKey& key : status.retired) retired.emplace_back(json_of(key));
  return {{"app", json_of(status.app)},
          {"healthy", status.healthy()},
          {"drifted", status.drifted()},
          {"objects", std::move(objects)},
          {"retired", std::move(retired)}};
}

}  // namespace keelson::report
