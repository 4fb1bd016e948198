#include "ops/preview/diff.hpp"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "app/record/store.hpp"
#include "base/encoding.hpp"
#include "base/errors.hpp"
#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"
#include "ops/preview/field_changes.hpp"
#include "ops/preview/masking.hpp"
#include "ownership/local_apply.hpp"

namespace keelson::ops {
namespace {

// A name that no server has judged may be anything, and must still give one file in one folder.
std::string file_name_of(const Change& change) {
  constexpr std::size_t kLongest = 255, kShortened = 200;
  const ObjectKey& key = change.object;
  const std::string plain = format("{}{}{}.{}.{}.{}", key.group, key.group.empty() ? "" : ".", change.version,
                                   key.kind, key.ns, key.name);
  std::string name = plain;
  std::ranges::replace_if(
      name, [](unsigned char c) { return c == '/' || c < ' '; }, '_');
  if (name == plain && name.size() <= kLongest) return name;
  return format("{}-{}", name.substr(0, kShortened), short_digest(plain));
}

std::string sorted_yaml(const Json& object) {
  return object.is_null() ? "" : to_yaml(parse_json(to_canonical_json(object)).value_or(object));
}

bool changes_a_live_object(const DryRunResult& dry_run) {
  return !dry_run.before.is_null() && dry_run.change.action != Action::Unchanged;
}

std::vector<ChartChange> chart_changes(const std::vector<SourceInfo>& before,
                                       const std::vector<SourceInfo>& after) {
  std::vector<ChartChange> charts;
  const auto matches = match_sources(after, before);
  for (std::size_t i = 0; i < after.size(); ++i) {
    const auto old = matches[i] ? before[matches[i]->index].chart : std::nullopt;
    if (const auto& chart = after[i].chart)
      charts.push_back({after[i].name, chart->name, old ? old->version : "", chart->version});
  }
  for (std::size_t i = 0; i < before.size(); ++i) {
    if (const auto& chart = before[i].chart; chart && !includes(matches, SourceId{i}))
      charts.push_back({before[i].name, chart->name, chart->version, ""});
  }
  return charts;
}

// Live objects hold what earlier runs decrypted: the last that succeeded, and those since.
Result<> add_recorded_sources(const Session& session, const AppName& name, std::vector<SourceInfo>& sources) {
  const auto id = session.identify(name);
  if (!id) return id.error();
  app::Store store{session.run.api(), *id};
  const auto record = store.load(true);
  if (!record || !*record) return without_value(record);
  const app::Revision* deployed = (*record)->last_deployed();
  for (const app::Revision& revision : (*record)->revisions) {
    if (deployed != nullptr && revision.number < deployed->number) continue;
    auto input = store.input_of(revision);
    if (!input && input.error().code != "damaged-record") return input.error();
    if (input) std::ranges::move(input->provenance.sources, std::back_inserter(sources));
  }
  return {};
}

}  // namespace

std::optional<Difference> difference_of(DryRunResult dry_run, const engine::Redactor& decrypted) {
  if (dry_run.change.refused) return std::nullopt;
  Json before = ownership::substance_of(std::move(dry_run.before));
  Json after = ownership::substance_of(std::move(dry_run.after));
  if (before == after && dry_run.change.action != Action::Replaced) return std::nullopt;
  mask_object(before, after, decrypted);
  return Difference{dry_run.change, file_name_of(dry_run.change), sorted_yaml(before), sorted_yaml(after),
                    field_changes(before, after)};
}

Diff diff_of(const Session& session, Preview preview, const AppName& app) {
  const Preparation& prepared = preview.prepared;
  std::vector<SourceInfo> sources = prepared.provenance.sources;
  const auto read = [&]() -> Result<> {
    if (app.name.empty() || std::ranges::none_of(preview.effects.results, changes_a_live_object)) return {};
    return add_recorded_sources(session, app, sources);
  };
  if (!session.run.stage("reading the app's record", read)) return {};
  const engine::Redactor decrypted = decrypted_in(sources);
  const app::Revision* latest = prepared.record.latest();
  Diff result{.app = {session.namespace_of(app), app.name, prepared.provenance.environment},
              .charts = chart_changes(latest != nullptr ? latest->sources : std::vector<SourceInfo>{},
                                      prepared.provenance.sources)};
  if (latest != nullptr) result.revision = latest->number;
  std::vector<Difference>& differences = result.differences;
  for (DryRunResult& dry_run : preview.effects.results) {
    if (dry_run.change.action == Action::Unchanged) ++result.unchanged;
    if (dry_run.change.action == Action::Kept) result.kept.push_back(dry_run.change);
    if (auto difference = difference_of(std::move(dry_run), decrypted))
      differences.push_back(std::move(*difference));
  }
  // A hook that runs twice is still one object.
  std::ranges::stable_sort(differences, {}, &Difference::file_name);
  differences.erase(std::ranges::unique(differences, {}, &Difference::file_name).begin(), differences.end());
  return result;
}

}  // namespace keelson::ops
