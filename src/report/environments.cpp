#include "report/environments.hpp"

#include <algorithm>
#include <cstddef>

#include "base/text.hpp"
#include "base/time.hpp"
#include "report/summary.hpp"
#include "report/table.hpp"

namespace keelson::report {
namespace {

std::string_view result_of(const EnvironmentRun& run) {
  if (!run.outcome) return "not started";
  if (run.outcome->interrupted) return "interrupted";
  return run.outcome->succeeded() ? "succeeded" : "failed";
}

}  // namespace

CheckReport merge_environments(const std::vector<std::pair<std::string, CheckReport>>& reports) {
  CheckReport all;
  std::vector<std::vector<std::string>> found_in;
  for (const auto& [environment, one] : reports) {
    all.kube_version = one.kube_version;
    all.objects += one.objects;
    for (const Diagnostic& finding : one.findings) {
      const auto i =
          static_cast<std::size_t>(std::ranges::find(all.findings, finding) - all.findings.begin());
      if (i == all.findings.size()) {
        all.findings.push_back(finding);
        found_in.emplace_back();
      }
      if (!includes(found_in[i], environment)) found_in[i].push_back(environment);
    }
    for (const Need& need : one.needs) {
      if (std::ranges::count(all.needs, need.name, &Need::name) == 0) all.needs.push_back(need);
    }
  }
  for (std::size_t i = 0; i < found_in.size(); ++i) {
    all.findings[i].notes.push_back(
        format("in environment{} {}", found_in[i].size() == 1 ? "" : "s", join(found_in[i], ", ")));
  }
  std::ranges::stable_sort(all.findings, {}, &Diagnostic::severity);
  return all;
}

std::string render_environments(const std::vector<EnvironmentRun>& runs, Style style) {
  std::vector<Row> rows{{"ENVIRONMENT", "RESULT", "REVISION", "TIME", "OBJECTS"}};
  for (const EnvironmentRun& run : runs) {
    const Outcome outcome = run.outcome.value_or(Outcome{});
    const std::string counts = action_counts(outcome);
    rows.push_back({run.environment, std::string{result_of(run)},
                    outcome.revision ? std::to_string(*outcome.revision) : "-",
                    run.outcome ? format_duration(outcome.elapsed) : "-", counts.empty() ? "-" : counts});
  }
  return render_table(std::move(rows), style);
}

JsonObject json_of(const std::vector<EnvironmentRun>& runs) {
  JsonArray items;
  for (const EnvironmentRun& run : runs) {
    const auto revision = run.outcome ? run.outcome->revision : std::nullopt;
    items.emplace_back(JsonObject{{"name", run.environment},
                                  {"result", result_of(run)},
                                  {"revision", revision ? Json(*revision) : Json()}});
  }
  const bool succeeded = std::ranges::all_of(
      runs, [](const EnvironmentRun& run) { return run.outcome && run.outcome->succeeded(); });
  return {{"type", "environments"}, {"succeeded", succeeded}, {"environments", std::move(items)}};
}

}  // namespace keelson::report
