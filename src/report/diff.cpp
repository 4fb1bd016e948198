#include "report/diff.hpp"

#include <algorithm>
#include <dtl/dtl.hpp>
#include <map>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "report/json_forms.hpp"
#include "report/plan.hpp"
#include "report/printable.hpp"

namespace keelson::report {
namespace {

constexpr std::size_t kContextLines = 3;

struct EditedLine {
  char mark = ' ';
  std::string_view text;
};

std::vector<std::string_view> lines_to_compare(std::string_view text) {
  std::vector<std::string_view> lines = split(text, '\n');
  if (!lines.empty() && lines.back().empty()) lines.pop_back();
  return lines;
}

std::vector<EditedLine> edit_script(std::string_view before, std::string_view after) {
  const auto old = lines_to_compare(before), next = lines_to_compare(after);
  std::vector<EditedLine> script;
  if (old.empty() || next.empty()) {
    for (const std::string_view line : old) script.push_back({'-', line});
    for (const std::string_view line : next) script.push_back({'+', line});
    return script;
  }
  dtl::Diff<std::string_view> comparison{old, next};
  comparison.compose();
  for (const auto& [line, edit] : comparison.getSes().getSequence()) {
    script.push_back({edit.type == dtl::SES_COMMON ? ' ' : edit.type == dtl::SES_ADD ? '+' : '-', line});
  }
  // Within a run of changes, what goes is shown before what comes.
  for (auto run = script.begin(); run != script.end();) {
    const auto end = std::find_if(run, script.end(), [](const EditedLine& line) { return line.mark == ' '; });
    std::stable_partition(run, end, [](const EditedLine& line) { return line.mark == '-'; });
    run = end == script.end() ? end : end + 1;
  }
  return script;
}

std::vector<bool> lines_near_changes(const std::vector<EditedLine>& script) {
  std::vector<bool> shown(script.size());
  for (std::size_t i = 0; i < script.size(); ++i) {
    if (script[i].mark == ' ') continue;
    const std::size_t end = std::min(script.size(), i + kContextLines + 1);
    for (std::size_t near = i - std::min(i, kContextLines); near < end; ++near) shown[near] = true;
  }
  return shown;
}

std::string hunk_range(std::size_t lines_before, std::size_t count) {
  if (count == 1) return std::to_string(lines_before + 1);
  return format("{},{}", count == 0 ? lines_before : lines_before + 1, count);
}

JsonObject json_of_difference(const Difference& difference) {
  const auto value_of = [](const std::string& json) { return parse_json(json).value_or(nullptr); };
  JsonArray fields;
  for (const FieldChange& field : difference.fields)
    fields.emplace_back(JsonObject{
        {"path", field.path}, {"before", value_of(field.before)}, {"after", value_of(field.after)}});
  JsonObject json = json_of(difference.change);
  json["fields"] = std::move(fields);
  return json;
}

}  // namespace

std::string unified_hunks(std::string_view before, std::string_view after, Style style) {
  const std::vector<EditedLine> script = edit_script(before, after);
  const std::vector<bool> shown = lines_near_changes(script);
  std::string text;
  for (std::size_t i = 0, old = 0, next = 0; i < script.size(); ++i, ++old, ++next) {
    const std::size_t old_start = old, next_start = next;
    std::string hunk;
    for (; i < script.size() && shown[i]; ++i) {
      const char mark = script[i].mark;
      const std::string line = mark + printable(script[i].text);
      hunk +=
          (mark == ' ' ? line : style.paint(mark == '+' ? TextStyle::Green : TextStyle::Red, line)) + "\n";
      if (mark != '+') ++old;
      if (mark != '-') ++next;
    }
    if (hunk.empty()) continue;
    text += style.paint(TextStyle::Cyan, format("@@ -{} +{} @@", hunk_range(old_start, old - old_start),
                                                hunk_range(next_start, next - next_start)));
    text += "\n" + hunk;
  }
  return text;
}

std::string headline_of(const Change& change) {
  return printable_line(format("# {} would be {}{}{}", to_string(change.object), to_string(change.action),
                               change.detail.empty() ? "" : ": ", change.detail));
}

std::string render(const Difference& difference, Style style) {
  const std::string name = printable_line(difference.file_name);
  return format("{}\n--- LIVE/{}\n+++ MERGED/{}\n{}",
                style.paint(TextStyle::Bold, headline_of(difference.change)), name, name,
                unified_hunks(difference.before, difference.after, style));
}

JsonObject json_of(const Diff& diff, const Diagnostics& diagnostics) {
  std::vector<Change> changes;
  std::map<std::string, JsonArray> by_component;
  for (const Difference& difference : diff.differences) {
    changes.push_back(difference.change);
    by_component[difference.change.component].emplace_back(json_of_difference(difference));
  }
  JsonArray components, charts, kept, failures;
  for (auto& [name, items] : by_component)
    components.emplace_back(JsonObject{{"name", name}, {"changes", std::move(items)}});
  for (const ChartChange& one : diff.charts)
    charts.emplace_back(JsonObject{
        {"component", one.component}, {"chart", one.chart}, {"before", one.before}, {"after", one.after}});
  for (const Change& change : diff.kept) kept.emplace_back(json_of(change));
  for (const Failure& failure : diff.outcome.failures) failures.emplace_back(json_of(failure));
  return {{"succeeded", diff.outcome.succeeded()},
          {"differs", !diff.differences.empty()},
          {"app", JsonObject{{"namespace", diff.app.ns},
                             {"name", diff.app.name},
                             {"environment", diff.app.environment},
                             {"revision", diff.revision ? Json(*diff.revision) : Json()}}},
          {"rollback", diff.rollback},
          {"losses", json_of_losses(changes)},
          {"components", std::move(components)},
          {"charts", std::move(charts)},
          {"kept", std::move(kept)},
          {"unchanged", diff.unchanged},
          {"diagnostics", json_of(diagnostics)},
          {"failures", std::move(failures)}};
}

}  // namespace keelson::report
