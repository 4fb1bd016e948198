#include <algorithm>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "sources/charts.hpp"
#include "sources/input_digest.hpp"

namespace keelson::sources {

// Charts name their objects after the release, so under another name all would be made anew.
Result<> Charts::inherit_releases(const std::vector<SourceInfo>& sources) {
  const auto inherit = [](Entry& entry, const std::string& release) {
    entry.release.name = entry.info->chart->release = release;
    entry.may_inherit_release = false;
  };
  for (const std::vector<SourceInfo>& recorded : context_.history.recent) {
    const auto releases = recorded_releases(sources, recorded);
    for (Entry& entry : entries_) {
      const auto& release = releases[static_cast<std::size_t>(entry.info - sources.data())];
      if (entry.may_inherit_release && release) inherit(entry, *release);
    }
  }
  if (!context_.history.files_without_source || std::ranges::none_of(entries_, &Entry::may_inherit_release))
    return {};
  const auto files = context_.history.files_without_source();
  if (!files) return files.error();
  for (Entry& entry : entries_) {
    if (entry.may_inherit_release && has_file_among(entry.chart.contents(), *files))
      inherit(entry, context_.app);
  }
  return {};
}

void Charts::find_recorded_upgrades(const std::vector<SourceInfo>& sources) {
  for (const std::vector<SourceInfo>& recorded : context_.deployed) {
    const auto matches = match_sources(sources, recorded);
    for (Entry& entry : entries_) {
      // A revision of format 1 does not say what its sources were.
      if (recorded.empty() || matches[static_cast<std::size_t>(entry.info - sources.data())])
        entry.release.is_upgrade = true;
    }
  }
}

// As in Helm, the values of an upgrade that failed are not the ones to go on from.
Result<> Charts::reuse_values(Entry& entry, const std::vector<SourceInfo>& sources) {
  const History& history = context_.history;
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
          (!leaving.name.empty() && context_.leaves_some_out))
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
    const auto match = match_sources(
        sources, deployed->provenance.sources)[static_cast<std::size_t>(entry.info - sources.data())];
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

Result<> Charts::recall(const std::vector<SourceInfo>& sources, bool rerenders) {
  const History& history = context_.history;
  // A damaged record is for the operation to report.
  const auto latest = history.inputs.empty() || history.recent.front().empty() ? Result<Input>{Input{}}
                                                                               : history.inputs.front()();
  const auto matches =
      match_sources(sources, latest ? latest->provenance.sources : std::vector<SourceInfo>{});
  for (Entry& entry : entries_) {
    entry.basis.given_values = entry.basis.all_values = short_digest(entry.chart.values().canonical_text());
    // Format 1 counted only the app's revisions.
    if (!history.recent.empty() && history.recent.front().empty()) entry.revision = history.revision + 1;
    if (const auto match = matches[static_cast<std::size_t>(entry.info - sources.data())]) {
      entry.recorded = recorded_chart(*latest, *match);
      entry.revision = history.revision > 0 ? entry.recorded->info.revision + 1 : 1;
      entry.may_reuse = !rerenders && history.revision > 0 && basis_of(*entry.recorded);
    }
    if (!entry.options.reuse_values) continue;
    if (!latest) return latest.error();
    if (auto reused = reuse_values(entry, sources); !reused) return reused;
  }
  return {};
}

std::string Charts::digest_of(const Entry& entry, const Capabilities& capabilities) const {
  return with_patches(input_digest({.chart = entry.chart.contents(),
                                    .values = entry.chart.values().canonical_text(),
                                    .release = entry.release.name,
                                    .ns = entry.release.ns,
                                    .skip_crds = entry.options.skip_crds,
                                    .capabilities = capabilities,
                                    .kube_version = string_at(version_, "gitVersion"),
                                    .values_digest = entry.basis.all_values}),
                      entry.patches);
}

bool Charts::reuse(Entry& entry, const Capabilities& capabilities) {
  const RecordedChart& recorded = *entry.recorded;
  if (recorded.info.input_digest.empty() || digest_of(entry, capabilities) != recorded.info.input_digest)
    return false;

  *entry.part = {.objects = recorded.objects};
  const ClusterView view = view_for(entry, capabilities);
  const JsonObject& lookups = members_at(recorded.info.details.rendering, "lookups");
  bool is_same = true;
  for_each_index(runtime_.loop(), lookups.size(), [&](std::size_t i) {
    const std::string path{lookups.begin()[i].key()};
    view.answer("GET", path);
    if (!entry.answers.contains(path) ||
        !is_unchanged(entry.answers.at(path), lookups.begin()[i].value(), recorded.objects))
      is_same = false;
  });
  return is_same;
}

}  // namespace keelson::sources
