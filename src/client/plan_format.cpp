#include "client/plan_format.hpp"

#include <array>
#include <utility>

#include "app/record/format.hpp"
#include "base/encoding.hpp"
#include "base/text.hpp"
#include "report/plan.hpp"

namespace keelson {
namespace {

constexpr std::string_view kPlanKind = "KeelsonPlan";
constexpr std::array<std::string_view, 3> kValidations{"strict", "warn", "ignore"};

// Calls `visit` with the name and the place of each option that is saved as it is.
template <class Options, class Visit>
void visit_options(Options& options, const Visit& visit) {
  visit("wait", options.wait);
  visit("failFast", options.fail_fast);
  visit("forceConflicts", options.force_conflicts);
  visit("prune", options.prune);
  visit("noHooks", options.no_hooks);
  visit("rebuildRecord", options.rebuild_record);
  visit("neverDowngradeCrds", options.never_downgrade_crds);
  visit("skipMissing", options.skip_missing);
  visit("strict", options.strict);
  visit("deleteCrds", options.overrides.delete_crds);
  visit("deleteNamespaces", options.overrides.delete_namespaces);
  visit("deleteClaims", options.overrides.delete_claims);
  visit("waitFor", options.wait_for);
  visit("ignoreFields", options.ignore_fields);
  visit("replace", options.replace);
  visit("expectCrds", options.expect_crds);
  visit("acceptDataLoss", options.accept_data_loss);
  visit("suspendWebhooks", options.suspend_webhooks);
}

Json saved_form(bool value) { return value; }
Json saved_form(const std::vector<std::string>& values) { return to_array(values); }
void restore(bool& value, const Json& saved) { value = bool_at(saved) == true; }
void restore(std::vector<std::string>& values, const Json& saved) { values = strings_at(saved); }

Json options_to_json(const ApplyOptions& options) {
  JsonObject json{{"judge", options.dry_run == DryRun::Client ? "client" : "server"},
                  {"validate", kValidations.at(static_cast<std::size_t>(options.validate))}};
  visit_options(options, [&](const char* name, const auto& value) { json[name] = saved_form(value); });
  return json;
}

ApplyOptions options_from_json(const Json& json) {
  ApplyOptions options{.dry_run = text_at(json, "judge") == "client" ? DryRun::Client : DryRun::Server};
  for (std::size_t i = 0; i < kValidations.size(); ++i) {
    if (kValidations.at(i) == text_at(json, "validate")) options.validate = static_cast<FieldValidation>(i);
  }
  visit_options(options, [&](const char* name, auto& value) { restore(value, member(json, name)); });
  return options;
}

Change change_from_json(const Json& json) {
  Change change{.object = {string_at(json, "object.group"), string_at(json, "object.kind"),
                           string_at(json, "object.namespace"), string_at(json, "object.name")},
                .version = string_at(json, "version"),
                .where = {string_at(json, "file"), static_cast<int>(integer_at(json, "line").value_or(0))},
                .migrates = bool_at(json, "migrates") == true,
                .local = bool_at(json, "local") == true,
                .detail = string_at(json, "detail"),
                .loses = string_at(json, "loses"),
                .component = string_at(json, "component")};
  for (const Action action : {Action::Created, Action::Configured, Action::Replaced, Action::Pruned,
                              Action::Kept, Action::Skipped}) {
    if (text_at(json, "action") == to_string(action)) change.action = action;
  }
  return change;
}

Json diff_to_json(const Diff& diff) {
  JsonArray differences, charts;
  for (const Difference& difference : diff.differences) {
    JsonArray fields;
    for (const FieldChange& field : difference.fields)
      fields.emplace_back(to_array({field.path, field.before, field.after}));
    differences.emplace_back(JsonObject{{"change", report::json_of(difference.change)},
                                        {"fileName", difference.file_name},
                                        {"before", difference.before},
                                        {"after", difference.after},
                                        {"fields", std::move(fields)}});
  }
  for (const ChartChange& chart : diff.charts)
    charts.emplace_back(to_array({chart.component, chart.chart, chart.before, chart.after}));
  return JsonObject{
      {"differences", std::move(differences)}, {"unchanged", diff.unchanged}, {"charts", std::move(charts)}};
}

std::vector<std::string> row_of(const Json& json, std::size_t size) {
  std::vector<std::string> row = strings_at(json);
  row.resize(size);
  return row;
}

Diff diff_from_json(const Json& json, const ops::ReviewedRun& run) {
  Diff diff{.app = run.options.app,
            .rollback = run.rollback,
            .unchanged = static_cast<std::size_t>(integer_at(json, "unchanged").value_or(0))};
  if (run.baseline.revision != 0) diff.revision = run.baseline.revision;
  for (const Json& item : items_at(json, "differences")) {
    Difference difference{change_from_json(at(item, "change")), string_at(item, "fileName"),
                          string_at(item, "before"), string_at(item, "after")};
    for (const Json& field : items_at(item, "fields")) {
      const auto row = row_of(field, 3);
      difference.fields.push_back({row[0], row[1], row[2]});
    }
    diff.differences.push_back(std::move(difference));
  }
  for (const Json& chart : items_at(json, "charts")) {
    const auto row = row_of(chart, 4);
    diff.charts.push_back({row[0], row[1], row[2], row[3]});
  }
  for (const ops::ReviewedChange& reviewed : run.baseline.changes) {
    if (reviewed.change.action == Action::Kept) diff.kept.push_back(reviewed.change);
  }
  return diff;
}

Json input_to_json(const Input& input) {
  JsonArray sources;
  for (const SourceInfo& source : input.provenance.sources) sources.push_back(app::source_to_json(source));
  return JsonObject{
      {"sources", std::move(sources)},
      {"only", to_array(input.provenance.only)},
      {"partial", input.provenance.is_partial},
      {"manifests", base64_encode(app::encode_manifests(input.objects, input.provenance.sources))}};
}

std::optional<Input> input_from_json(const Json& json) {
  Provenance provenance{.is_partial = bool_at(json, "partial") == true, .only = strings_at(json, "only")};
  for (const Json& item : items_at(json, "sources")) {
    auto source = app::source_from_json(item);
    if (!source) return std::nullopt;
    provenance.sources.push_back(std::move(*source));
  }
  auto objects =
      app::decode_manifests(base64_decode(text_at(json, "manifests")).value_or(""), provenance.sources);
  if (!objects) return std::nullopt;
  return Input{std::move(*objects), std::move(provenance)};
}

Diagnostic damaged_plan(const std::string& file, std::string_view how) {
  return {.code = "damaged-plan",
          .message = format("this file {}", how),
          .where = {file},
          .help = "make a new plan with `keelson plan --out FILE`"};
}

}  // namespace

std::string encode_plan(const SavedPlan::Contents& plan) {
  const ops::ReviewedRun& run = plan.run;
  JsonArray changes;
  for (const ops::ReviewedChange& reviewed : run.baseline.changes)
    changes.emplace_back(report::json_of(reviewed.change)).get_object()["state"] = reviewed.state;
  const Json content = JsonObject{{"cluster", JsonObject{{"id", plan.cluster.id},
                                                         {"server", plan.cluster.server},
                                                         {"context", plan.cluster.context}}},
                                  {"app", JsonObject{{"namespace", run.options.app.ns},
                                                     {"name", run.options.app.name},
                                                     {"environment", run.input.provenance.environment},
                                                     {"revision", run.baseline.revision},
                                                     {"content", run.baseline.content}}},
                                  {"rollback", run.rollback},
                                  {"options", options_to_json(run.options)},
                                  {"bundle", input_to_json(run.input)},
                                  {"changes", std::move(changes)},
                                  {"diff", diff_to_json(plan.diff)}};
  const std::string text = to_canonical_json(content);
  return format(R"({{"kind":"{}","format":{},"sha256":"{}","plan":{}}}{})", kPlanKind, kPlanFormat,
                sha256_hex(text), text, '\n');
}

Result<SavedPlan::Contents> decode_plan(std::string_view bytes, const std::string& file) {
  // The parser's words are not passed on, as they may quote a Secret.
  const Json whole = parse_json(bytes).value_or(nullptr);
  const auto version = integer_at(whole, "format").value_or(0);
  if (text_at(whole, "kind") != kPlanKind || version < 1)
    return damaged_plan(file, "is not a saved plan, or is cut short");
  if (version > kPlanFormat) {
    return Diagnostic{.code = "newer-plan",
                      .message = format("this plan has format {}, and this release of keelson reads {}",
                                        version, kPlanFormat),
                      .where = {file},
                      .help = "upgrade keelson, or make the plan with this release"};
  }
  const Json& plan = at(whole, "plan");
  if (sha256_hex(to_canonical_json(plan)) != text_at(whole, "sha256"))
    return damaged_plan(file, "has been changed since the plan was saved");
  auto input = input_from_json(at(plan, "bundle"));
  if (!input) return damaged_plan(file, "holds a bundle that cannot be read");

  ops::ReviewedRun run{
      std::move(*input),
      options_from_json(at(plan, "options")),
      string_at(plan, "rollback"),
      {static_cast<int>(integer_at(plan, "app.revision").value_or(0)), string_at(plan, "app.content")}};
  run.options.app = {string_at(plan, "app.namespace"), string_at(plan, "app.name"),
                     string_at(plan, "app.environment")};
  run.input.provenance.environment = run.options.app.environment;
  for (const Json& item : items_at(plan, "changes"))
    run.baseline.changes.push_back({change_from_json(item), string_at(item, "state")});
  Diff diff = diff_from_json(at(plan, "diff"), run);
  return SavedPlan::Contents{
      {string_at(plan, "cluster.id"), string_at(plan, "cluster.server"), string_at(plan, "cluster.context")},
      std::move(run),
      std::move(diff)};
}

}  // namespace keelson
