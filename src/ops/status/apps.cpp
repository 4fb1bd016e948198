#include "ops/status/apps.hpp"

#include <set>

#include "app/record/store.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "ops/components.hpp"

namespace keelson::ops {
namespace {

constexpr std::size_t kRecordsAtOnce = 16;

AppState app_state_of(app::RevisionState state) {
  if (state == app::RevisionState::Pending) return AppState::Pending;
  return state == app::RevisionState::Deployed ? AppState::Deployed : AppState::Failed;
}

Result<std::vector<ownership::AppId>> recorded_apps(cluster::Api& api, const std::string& ns) {
  const auto heads = api.list(
      {cluster::resources::kSecrets, ns, "", format("type={}", app::kRecordType), cluster::Detail::Metadata});
  if (!heads)
    return app::explain_record_error(heads.error(),
                                     "list the apps in " + (ns.empty() ? "all namespaces" : ns), ns);
  std::set<ownership::AppId> apps;
  for (const Json& head : heads->items) {
    const ObjectKey key = key_of(head);
    // A copy that someone keeps under another name is no app.
    const auto app = ownership::make_app_id(key.ns, key.name.substr(key.name.find('.') + 1));
    if (app && app->record_name() == key.name) apps.insert(*app);
  }
  return std::vector<ownership::AppId>{apps.begin(), apps.end()};
}

}  // namespace

AppSummary summarise(const ownership::AppId& app, const app::Record& record) {
  AppSummary summary{app.ns, app.name};
  const app::Revision* before = nullptr;
  for (const app::Revision& revision : record.revisions) {
    summary.state = app_state_of(revision.state);
    summary.environment = revision.environment;
    AppRevision shown{revision.number, summary.state, revision.time, revision.description, revision.objects};
    for (const SourceInfo& source : revision.sources) {
      const ChartInfo chart = source.chart.value_or(ChartInfo{});
      shown.sources.push_back({source.name, chart.name, chart.version, chart.app_version, source.revision});
    }
    // Runs on single components leave them in any order.
    std::ranges::stable_sort(shown.sources, {}, &AppSource::name);
    // What came before the oldest revision is no longer known.
    if (before != nullptr || revision.number == 1)
      shown.changed = changed_components(before != nullptr ? before->sources : std::vector<SourceInfo>{},
                                         revision.sources);
    summary.revisions.push_back(std::move(shown));
    before = &revision;
  }
  if (record.deleting) summary.state = AppState::Deleting;
  return summary;
}

Result<std::vector<AppSummary>> list_apps(cluster::Api& api, const std::string& ns) {
  const auto apps = recorded_apps(api, ns);
  if (!apps) return apps.error();
  std::vector<Result<AppSummary>> read(apps->size());
  for_each_index(
      api.loop(), read.size(), [&](std::size_t i) { read[i] = history(api, (*apps)[i]); }, kRecordsAtOnce);
  std::vector<AppSummary> summaries;
  for (std::size_t i = 0; i < read.size(); ++i) {
    if (read[i]) {
      summaries.push_back(std::move(*read[i]));
      continue;
    }
    const Diagnostic& problem = read[i].error();
    if (problem.code == "no-such-app") continue;  // It has been deleted meanwhile.
    if (problem.code != "damaged-record" && problem.code != "newer-record") return problem;
    const AppState state = problem.code == "newer-record" ? AppState::Newer : AppState::Damaged;
    summaries.push_back({(*apps)[i].ns, (*apps)[i].name, state, {}, problem});
  }
  return summaries;
}

Result<AppSummary> history(cluster::Api& api, const ownership::AppId& app) {
  const auto record = app::Store{api, app}.load();
  if (!record) return record.error();
  if (!*record) return no_such_app(app);
  return summarise(app, **record);
}

}  // namespace keelson::ops
