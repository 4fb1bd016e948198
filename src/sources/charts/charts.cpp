#include "sources/charts/charts.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/discovery.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/yaml/yaml.hpp"
#include "schema/built_in.hpp"
#include "sources/charts/chart_copy.hpp"
#include "sources/charts/chart_history.hpp"
#include "sources/charts/chart_output.hpp"
#include "sources/charts/earlier_install.hpp"
#include "sources/charts/generated_guard.hpp"
#include "sources/charts/input_digest.hpp"
#include "sources/files.hpp"

namespace keelson::sources {
namespace {

constexpr std::size_t kHelmsAtOnce = 8;

// Each round can only reveal CRDs that depend on those of the round before.
constexpr int kMostRounds = 8;

bool adds_apis(const Object& object) { return object.key == kinds::kCrd || object.key == kinds::kApiService; }

bool any_has(const std::vector<Manifests>& parts, const ObjectKey& key) {
  return std::ranges::any_of(
      parts, [&](const Manifests& part) { return std::ranges::count(part.objects, key, &Object::key) > 0; });
}

}  // namespace

void Charts::add(const Source& source, std::vector<Patch> patches, Manifests& part, SourceInfo& info) {
  auto chart = HelmChart::open(runtime_, helm_, downloads_, source);
  if (!chart) return part.diagnostics.push_back(chart.error());
  info.details.decrypted = chart->values().decrypted;
  const ChartContents& contents = chart->contents();
  Release release{source.chart.release, source.ns.empty() ? context_.ns : source.ns, context_.is_upgrade};
  for (const std::string& name : {source.name, context_.app, contents.parts.front().name}) {
    if (release.name.empty()) release.name = name;
  }
  info.chart = {contents.parts.front().name, contents.metadata("version"), contents.metadata("appVersion"),
                release.name, release.ns};
  const bool asks =
      contents.mentions("APIVersions") || contents.mentions("lookup") || contents.mentions("tpl ");
  const std::string values = chart->values().canonical_text();
  const auto is_mentioned = [&](std::string_view word) {
    return contents.mentions(word) || contains(values, word);
  };
  Objects own_crds = asks && !source.chart.skip_crds ? shipped_crds(contents) : Objects{};
  const bool asks_if_upgrade = is_mentioned("IsInstall") || is_mentioned("IsUpgrade");
  const bool needs_discovery =
      asks || is_mentioned("Capabilities") || is_mentioned("lookup") || contents.has_unread_files;
  entries_.push_back({.chart = std::move(*chart),
                      .release = std::move(release),
                      .part = &part,
                      .info = &info,
                      .options = source.chart,
                      .patches = std::move(patches),
                      .may_inherit_release = !source.name.empty() && source.chart.release.empty(),
                      .asks_for_apis = asks,
                      .asks_if_upgrade = asks_if_upgrade,
                      .needs_discovery = needs_discovery,
                      .own_crds = std::move(own_crds)});
}

Result<Capabilities> Charts::learn_cluster() {
  if (context_.api == nullptr) {
    const auto release = schema::parse_kube_version(context_.kube_version);
    if (!release) return release.error();
    version_ = version_document(context_.kube_version.empty() ? release->text() : context_.kube_version);
    return Capabilities{schema::built_in_catalog(*release)};
  }
  cluster::Reply<Json> version;
  Result<Catalog> served;
  all_of(runtime_.loop(), {[&] { version = context_.api->get_path("/version"); },
                           [&] { served = cluster::discover(*context_.api); }});
  if (!version) return cluster::explain(version.error(), "ask the cluster for its version");
  version_ = std::move(*version);
  if (!served) return served.error();
  served_ = std::move(*served);
  return Capabilities{served_};
}

Objects Charts::brought_for(const ChartEntry& entry, const Question& question) const {
  Objects brought;
  for (std::size_t i = 0; i < parts_->size(); ++i) {
    for (const Object& object : (*parts_)[i].objects) {
      if (object.key.kind != question.resource.kind || hook_of(object)) continue;
      ObjectKey key = object.key;
      if (key.ns.empty()) key.ns = namespaces_[i];
      // Two charts that each emit an object only while it is absent must not both stop.
      const auto is_it = [&](const Object& own) {
        return own.key.kind == key.kind && own.key.name == key.name &&
               (own.key.ns.empty() ? entry.release.ns : own.key.ns) == key.ns;
      };
      if (question.matches(key) && std::ranges::none_of(entry.part->objects, is_it))
        brought.emplace_back(object).set_namespace(key.ns);
    }
  }
  return brought;
}

ClusterView Charts::view_for(ChartEntry& entry, const Capabilities& capabilities) const {
  entry.answers.clear();
  return {.capabilities = capabilities,
          .version = version_,
          .api = context_.api,
          .brought = [this, &entry](const Question& question) { return brought_for(entry, question); },
          .answers = &entry.answers};
}

bool Charts::has_stale_answers(const ChartEntry& entry) const {
  return std::ranges::any_of(std::views::values(entry.answers), [&](const Answer& answer) {
    return !std::ranges::equal(brought_for(entry, answer.question), answer.brought, {}, &Object::body,
                               &Object::body);
  });
}

Manifests Charts::render_as(ChartEntry& entry, const Release& release, const Capabilities& capabilities) {
  if (!std::exchange(entry.is_prepared, true)) {
    if (const auto prepared = entry.chart.prepare(entry.revision); !prepared)
      return {.diagnostics = {prepared.error()}};
  }
  // Reading the list of APIs takes helm about as long as rendering a small chart.
  const Capabilities none;
  auto output = entry.chart.render(release, view_for(entry, entry.needs_discovery ? capabilities : none));
  if (!output) return {.diagnostics = {output.error()}};
  SourceDetails& details = entry.info->details;
  details.notes = take_notes(entry.chart.contents(), *output);
  Manifests manifests = read_chart_output(entry.chart.contents(), *output);
  details.notes = without_secrets(std::move(details.notes), entry.answers, manifests.objects);
  details.tests.clear();
  for (const Object& object : manifests.objects) {
    if (is_test(object)) details.tests.push_back(object.body);
  }
  std::erase_if(manifests.objects,
                [](const Object& object) { return is_test(object) && is_never_run(object); });
  return manifests;
}

// What the record does not know, the cluster tells; but only a rendering says which objects to look for.
Manifests Charts::render_install_or_upgrade(ChartEntry& entry, const Capabilities& capabilities) {
  Manifests first = render_as(entry, entry.release, capabilities);
  if (entry.release.is_upgrade || !entry.asks_if_upgrade || context_.api == nullptr) return first;
  const Release upgrade{entry.release.name, entry.release.ns, true};
  // A chart may demand of an install what it does not of an upgrade, such as a password.
  std::optional<Manifests> second;
  if (has_errors(first)) second = render_as(entry, upgrade, capabilities);
  const auto exists = is_installed(*context_.api, served_, (second ? *second : first).objects, upgrade.ns);
  if (!exists) first.diagnostics.push_back(exists.error());
  if (!exists.value_or(false)) return first;
  entry.release = upgrade;
  return second ? std::move(*second) : render_as(entry, upgrade, capabilities);
}

std::string Charts::digest_of(const ChartEntry& entry, const Capabilities& capabilities) const {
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

bool Charts::reuse(ChartEntry& entry, const Capabilities& capabilities) {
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

bool Charts::render_if_stale(ChartEntry& entry, Capabilities capabilities) {
  const bool is_first = !entry.rendered_with;
  const bool has_same_answers = !has_stale_answers(entry);
  const auto is_current = [&] {
    return !is_first && has_same_answers && (!entry.asks_for_apis || entry.rendered_with == capabilities);
  };
  if (entry.is_reused && is_current()) return false;
  entry.is_reused = entry.may_reuse = entry.may_reuse && reuse(entry, capabilities);
  if (!entry.is_reused) {
    if (is_first || has_errors(*entry.part)) {
      for (const Object& crd : entry.own_crds) capabilities.add(crd);
    }
    if (is_current()) return false;
    *entry.part = render_install_or_upgrade(entry, capabilities);
  }
  if (is_first) context_.tell(entry.info->name, event::Component::Stage::Loaded);
  entry.rendered_with = std::move(capabilities);
  return true;
}

// Or a chart that asks for another's object or API would find it missing, and be rendered anew.
void Charts::assume_unchanged(const Capabilities& served) {
  Capabilities as_recorded = served;
  for (const ChartEntry& entry : entries_) {
    if (!entry.may_reuse) continue;
    for (const Object& object : entry.recorded->objects) as_recorded.add(object);
  }
  for (ChartEntry& entry : entries_) {
    if (entry.may_reuse && digest_of(entry, as_recorded) == entry.recorded->info.input_digest)
      entry.part->objects = entry.recorded->objects;
  }
}

void Charts::render_until_settled(Capabilities& capabilities, const std::vector<Manifests>& parts,
                                  const Selector& selector) {
  const auto will_add = [&](const Object& object) {
    return adds_apis(object) && selector.matches(at(object.body, "metadata.labels"));
  };
  std::vector<ChartEntry*> entries;
  for (ChartEntry& entry : entries_) entries.push_back(&entry);
  std::ranges::sort(entries, {}, &ChartEntry::part);

  assume_unchanged(capabilities);
  std::map<ObjectKey, std::pair<Manifests*, Object>> promised;
  bool has_changed = true;
  for (int round = 0; has_changed && round < kMostRounds; ++round) {
    for (const Manifests& part : parts) {
      for (const Object& object : part.objects) {
        if (will_add(object)) capabilities.add(object);
      }
    }
    has_changed = false;
    const auto render = [&](std::size_t i) {
      if (render_if_stale(*entries[i], capabilities)) has_changed = true;
    };
    for_each_index(runtime_.loop(), entries.size(), render, kHelmsAtOnce);
    for (ChartEntry* entry : entries) {
      for (const Object& object : entry->part->objects) {
        if (will_add(object)) promised.try_emplace(object.key, entry->part, object);
      }
    }
  }
  // A chart may emit a CRD only while its kind is absent. Having been told of the kind, it must get it.
  for (auto& [key, origin] : promised) {
    if (!any_has(parts, key)) origin.first->objects.push_back(std::move(origin.second));
  }
}

void Charts::guard_generated(ChartEntry& entry) {
  if (context_.api == nullptr || !may_generate(entry.chart.contents(), entry.chart.values().canonical_text()))
    return;
  const auto render_again = [&] {
    const SourceDetails first = entry.info->details;
    Manifests second = render_as(entry, entry.release, *entry.rendered_with);
    entry.info->details = first;
    if (!has_errors(second)) apply_patches(runtime_, entry.patches, entry.release.ns, second);
    if (has_errors(second)) append(*entry.part, {.diagnostics = second.diagnostics});
    return second.objects;
  };
  const Objects none;
  GeneratedGuard{*context_.api,
                 served_,
                 entry.release.ns,
                 entry.options.keep_generated,
                 entry.recorded ? entry.recorded->objects : none,
                 render_again}
      .protect(*entry.part);
}

void Charts::finish(ChartEntry& entry, Result<Json> values, const Capabilities& capabilities, bool is_whole) {
  if (!values) {
    // A rendering that failed has said the same, unless the values are ciphertext, which is then the cause.
    if (!has_errors(*entry.part) || values.error().code == "encrypted-values")
      *entry.part = {.diagnostics = {values.error()}};
    return;
  }
  SourceDetails& details = entry.info->details;
  entry.info->input_digest = digest_of(entry, capabilities);
  if (entry.is_reused) {
    details = entry.recorded->info.details;
    return;
  }
  details.values = std::move(*values);
  const FileTree& files = entry.chart.contents().parts.front().files;
  if (files.contains("values.yaml")) details.defaults = parse_yaml(files.at("values.yaml")).value_or(Json());
  entry.basis.lookups = digests_of(entry.answers);
  if (!has_errors(*entry.part)) apply_patches(runtime_, entry.patches, entry.release.ns, *entry.part);
  if (!has_errors(*entry.part)) guard_generated(entry);
  entry.basis.objects = count_distinct(entry.part->objects);
  if (is_whole) details.rendering = json_of(entry.basis);
}

void Charts::render(const std::vector<Manifests>& parts, const std::vector<SourceInfo>& sources,
                    std::vector<std::string> namespaces, const Selector& selector) {
  // With a source missing, a chart could fail for want of its kinds, and hide the cause.
  if (entries_.empty() || std::ranges::any_of(parts, has_errors)) return;
  parts_ = &parts;
  namespaces_ = std::move(namespaces);
  Result<Capabilities> capabilities;
  Result<> recalled;
  all_of(runtime_.loop(), {[&] { capabilities = learn_cluster(); },
                           [&] { recalled = recall_charts(context_, sources, entries_); }});
  if (!capabilities) recalled = capabilities.error();
  if (!recalled) return entries_.front().part->diagnostics.push_back(recalled.error());
  std::vector<ChartEntry*> entries;
  for (ChartEntry& entry : entries_) entries.push_back(&entry);
  std::vector<Result<Json>> values(entries.size());
  const auto evaluate = [&](std::size_t i) {
    const ChartEntry& entry = *entries[i];
    const bool are_recorded =
        entry.may_reuse && basis_of(*entry.recorded)->all_values == entry.basis.all_values;
    values[i] = are_recorded ? Result<Json>{entry.recorded->info.details.values} : entry.chart.given_values();
  };
  all_of(runtime_.loop(), {[&] { render_until_settled(*capabilities, parts, selector); },
                           [&] { for_each_index(runtime_.loop(), entries.size(), evaluate, kHelmsAtOnce); }});
  for_each_index(
      runtime_.loop(), entries.size(),
      [&](std::size_t i) { finish(*entries[i], std::move(values[i]), *capabilities, selector.empty()); },
      kHelmsAtOnce);
}

}  // namespace keelson::sources
