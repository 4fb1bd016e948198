#include "sources/charts/chart_history.hpp"

#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"

namespace keelson::sources {
namespace {

std::size_t index_among(const std::vector<SourceInfo>& sources, const ChartEntry& entry) {
  return static_cast<std::size_t>(entry.info - sources.data());
}

// Charts name their objects after the release, so under another name all would be made anew.
Result<> inherit_releases(const Context& context, const std::vector<SourceInfo>& sources,
                          std::list<ChartEntry>& entries) {
  const auto inherit = [](ChartEntry& entry, const std::string& release) {
    entry.release.name = entry.info->chart->release = release;
    entry.may_inherit_release = false;
  };
  for (const std::vector<SourceInfo>& recorded : context.history.recent) {
    const auto releases = recorded_releases(sources, recorded);
    for (ChartEntry& entry : entries) {
      const auto& release = releases[index_among(sources, entry)];
      if (entry.may_inherit_release && release) inherit(entry, *release);
    }
  }
  if (!context.history.files_without_source ||
      std::ranges::none_of(entries, &ChartEntry::may_inherit_release))
    return {};
  const auto files = context.history.files_without_source();
  if (!files) return files.error();
  for (ChartEntry& entry : entries) {
    if (entry.may_inherit_release && has_file_among(entry.chart.contents(), *files))
      inherit(entry, context.app);
  }
  return {};
}

void find_recorded_upgrades(const Context& context, const std::vector<SourceInfo>& sources,
                            std::list<ChartEntry>& entries) {
  for (const std::vector<SourceInfo>& recorded : context.deployed) {
    const auto matches = match_sources(sources, recorded);
    for (ChartEntry& entry : entries) {
      // A revision of format 1 does not say what its sources were.
      if (recorded.empty() || matches[index_among(sources, entry)]) entry.release.is_upgrade = true;
    }
  }
}

// As in Helm, the values of an upgrade that failed are not the ones to go on from.
Result<> reuse_values(const Context& context, const std::vector<SourceInfo>& sources, ChartEntry& entry) {
  const History& history = context.history;
  if (history.recent.empty()) return {};
  if (history.recent.front().empty()) {
    return Diagnostic{.code = "chart-options",
                      .message = "the app's record was written by a release of keelson that kept no values",
                      .help = "give all values this time, without --reuse-values"};
  }
  if (!entry.recorded) {
    // One more chart may well be new. If it takes another's place, that one's values would be dropped.
    const auto matches = match_sources(history.recent.front(), sources);
    for (std::size_t i = 0; i < matches.size(); ++i) {
      const SourceInfo& leaving = history.recent.front()[i];
      if (matches[i] || !leaving.chart || leaving.chart->name != entry.info->chart->name ||
          (!leaving.name.empty() && context.leaves_some_out))
        continue;
      return Diagnostic{
          .code = "chart-options",
          .message = format("the app's record has no values for release {} of chart {}, but for release {}",
                            entry.release.name, leaving.chart->name, leaving.chart->release),
          .help = "keep the release's name, or give all values this time, without --reuse-values"};
    }
    return {};
  }
  SourceDetails details = entry.recorded->info.details;
  if (entry.recorded->info.state == SourceState::Upgrading && history.inputs.size() > 1) {
    const auto deployed = history.inputs.back()();
    if (!deployed) return deployed.error();
    const auto match = match_sources(sources, deployed->provenance.sources)[index_among(sources, entry)];
    if (match) details = deployed->provenance.sources[match->index].details;
  }
  const bool adds_nothing = entry.chart.values().arguments.empty() ||
                            text_at(details.rendering, "givenValues") == entry.basis.given_values;
  if (auto started = entry.chart.start_from(details.values, details.decrypted); !started) return started;
  entry.info->details.decrypted = entry.chart.values().decrypted;
  entry.basis.all_values = adds_nothing ? string_at(details.rendering, "allValues") : "";
  if (entry.basis.all_values.empty())
    entry.basis.all_values = short_digest(entry.chart.values().canonical_text());
  return {};
}

}  // namespace

Result<> recall_charts(const Context& context, const std::vector<SourceInfo>& sources,
                       std::list<ChartEntry>& entries) {
  if (auto inherited = inherit_releases(context, sources, entries); !inherited) return inherited;
  find_recorded_upgrades(context, sources, entries);
  const History& history = context.history;
  // A damaged record is for the operation to report.
  const auto latest = history.inputs.empty() || history.recent.front().empty() ? Result<Input>{Input{}}
                                                                               : history.inputs.front()();
  const auto matches =
      match_sources(sources, latest ? latest->provenance.sources : std::vector<SourceInfo>{});
  for (ChartEntry& entry : entries) {
    entry.basis.given_values = entry.basis.all_values = short_digest(entry.chart.values().canonical_text());
    // Format 1 counted only the app's revisions.
    if (!history.recent.empty() && history.recent.front().empty()) entry.revision = history.revision + 1;
    if (const auto match = matches[index_among(sources, entry)]) {
      entry.recorded = recorded_chart(*latest, *match);
      entry.revision = history.revision > 0 ? entry.recorded->info.revision + 1 : 1;
      entry.may_reuse = !context.rerenders && history.revision > 0 && basis_of(*entry.recorded);
    }
    if (!entry.options.reuse_values) continue;
    if (!latest) return latest.error();
    if (auto reused = reuse_values(context, sources, entry); !reused) return reused;
  }
  return {};
}

}  // namespace keelson::sources
