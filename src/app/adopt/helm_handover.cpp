#include "app/adopt/helm_handover.hpp"

#include <algorithm>
#include <set>

#include "app/adopt/helm_record.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/hooks.hpp"
#include "manifest/labels.hpp"
#include "manifest/lifecycle.hpp"
#include "manifest/namespaces.hpp"
#include "manifest/ordering.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::app {
namespace {

JsonArray as_helm_records(const Object& hook, std::string_view key) {
  JsonArray words;
  for (const std::string_view word : words_in(hook.body, key))
    words.emplace_back(word == "test-success" ? "test" : lowercase(word));
  return words;
}

Json helm_hook(const Object& hook) {
  return JsonObject{{"name", hook.key.name},
                    {"kind", hook.key.kind},
                    {"path", hook.where.file},
                    {"manifest", to_yaml(hook.body)},
                    {"events", as_helm_records(hook, kHelmHook)},
                    {"weight", rank_in(hook, kHookWeight).value_or(0)},
                    {"delete_policies", as_helm_records(hook, "helm.sh/hook-delete-policy")}};
}

// Helm knows only its own mark, and would delete what was there before the app.
Json with_keep_mark(const Object& object, const Record& record) {
  const auto entry = record.inventory.find(object.key);
  Json body = object.body;
  if (keep_mark(body, Removal::Uninstall) ||
      (entry != record.inventory.end() && entry->second.origin == ownership::Origin::Found)) {
    set_annotation(body, "helm.sh/resource-policy", "keep");
  }
  return body;
}

Json release_without_objects(const SourceInfo& source, const Revision& revision) {
  const ChartInfo& chart = *source.chart;
  const bool is_deployed = revision.state == RevisionState::Deployed || source.state == SourceState::Deployed;
  const JsonObject metadata{{"apiVersion", "v2"},
                            {"name", chart.name},
                            {"version", chart.version},
                            {"appVersion", chart.app_version}};
  return JsonObject{{"name", chart.release},
                    {"namespace", chart.ns},
                    {"version", std::max(source.revision, 1)},
                    {"info", JsonObject{{"first_deployed", revision.time},
                                        {"last_deployed", revision.time},
                                        {"description", "Handed over by keelson"},
                                        {"status", is_deployed ? "deployed" : "failed"},
                                        {"notes", source.details.notes}}},
                    {"chart", JsonObject{{"metadata", metadata}, {"values", source.details.defaults}}},
                    {"config", source.details.values},
                    {"apply_method", "ssa"}};
}

Diagnostic cannot_hand_over(std::string message, std::string help) {
  return {.code = "cannot-hand-over", .message = std::move(message), .help = std::move(help)};
}

}  // namespace

Result<Handover> plan_handover(const ownership::AppId& app, const Record& record, const Input& latest) {
  Handover handover;
  std::vector<SourceInfo> sources = latest.provenance.sources;
  const bool has_charts =
      std::ranges::any_of(sources, [](const SourceInfo& source) { return source.chart.has_value(); });
  if (!has_charts) {
    sources = {
        {.chart = ChartInfo{app.name, "0.0.0", "", app.name, app.ns}, .revision = record.latest()->number}};
    handover.warnings.push_back(
        {.severity = Severity::Warning,
         .code = "cannot-hand-over",
         .message =
             format("the record of app {} names no chart, so the release has no values", to_string(app)),
         .help = "give all values to the first `helm upgrade`"});
  }
  std::set<ownership::HelmRelease> names;
  for (std::size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].chart) continue;
    const ownership::HelmRelease name{sources[i].chart->ns, sources[i].chart->release};
    if (!names.insert(name).second) {
      return cannot_hand_over(
          format("two charts have the release name {}, and upgrading one would delete the other", name.name),
          "use `keelson forget` alone, then `helm install --take-ownership`");
    }
    std::string manifest;
    JsonArray hooks;
    for (const Json& test : sources[i].details.tests) hooks.push_back(helm_hook(make_object(test)));
    for (const Object& object : latest.objects) {
      // Helm's releases hold neither crds/ nor their own namespace.
      if ((has_charts && object.source.index != i) || object.is_from_crds_folder ||
          object.body == bare_namespace(name.ns) || !is_managed(object.body))
        continue;
      if (const auto hook = hook_of(object)) {
        if (hook->tool == Hook::Tool::Helm) hooks.push_back(helm_hook(object));
        continue;
      }
      manifest += "---\n" + to_yaml(with_keep_mark(object, record));
      handover.members[object.key] = name;
    }
    Json& release = handover.releases.emplace_back(release_without_objects(sources[i], *record.latest()));
    make_at(release, "manifest") = manifest;
    make_at(release, "hooks") = std::move(hooks);
  }
  return handover;
}

Result<> store_releases(cluster::Api& api, std::vector<Json> releases) {
  std::vector<Json> superseded;
  for (Json& release : releases) {
    const std::string ns = string_at(release, "namespace"), name = string_at(release, "name");
    const auto listed = api.list({cluster::resources::kSecrets, ns, "owner=helm,name=" + name});
    if (!listed) return explain(listed.error(), format("read the Helm release {}/{}", ns, name));
    for (const Json& secret : listed->items) {
      const long long next = parse_integer(label(secret, "version")).value_or(0) + 1;
      make_at(release, "version") = std::max<long long>(next, *integer_at(release, "version"));
      auto older = decode_release(secret);
      if (!older || text_at(*older, "info.status") != "deployed") continue;
      if (at(*older, "chart.metadata.name") != at(release, "chart.metadata.name")) {
        return cannot_hand_over(format("Helm has a release {}/{} already, of another chart", ns, name),
                                "use `keelson forget` alone, or uninstall that release first");
      }
      make_at(*older, "info.status") = "superseded";
      superseded.push_back(std::move(*older));
    }
  }
  // Of two that are deployed Helm takes the newer, so a kill between these does no harm.
  releases.insert(releases.end(), superseded.begin(), superseded.end());
  for (const Json& release : releases) {
    const Json secret = encode_release(release);
    const ObjectKey key = key_of(secret);
    const auto written =
        api.patch(cluster::target_of(cluster::resources::kSecrets, key), cluster::Patch::Apply, secret,
                  {.manager = "helm", .force = true, .detail = cluster::Detail::Metadata});
    if (!written) return explain(written.error(), "write " + to_string(key));
  }
  return {};
}

}  // namespace keelson::app
