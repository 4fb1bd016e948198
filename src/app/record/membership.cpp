#include "app/record/membership.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "engine/apply/write_errors.hpp"
#include "manifest/kinds.hpp"
#include "ownership/fields.hpp"

namespace keelson::app {
namespace {

// Merges what `change_for` gives into the metadata, unless it is empty, and starts over if another writes
// first.
cluster::Reply<Presence> edit_metadata(cluster::Api& api, const cluster::Target& target,
                                       const std::string& manager,
                                       const std::function<JsonObject(const Json& live)>& change_for) {
  for (;;) {
    const auto live = api.find(target, cluster::Detail::Metadata);
    if (!live) return live.error();
    JsonObject change = change_for(*live);
    if (live->is_null() || change.empty()) return live->is_null() ? Presence::Absent : Presence::Present;
    change["resourceVersion"] = at(*live, "metadata.resourceVersion");
    const auto written = api.patch(target, cluster::Patch::Merge, JsonObject{{"metadata", std::move(change)}},
                                   {.manager = manager, .detail = cluster::Detail::Metadata});
    if (written || is_absence(written.error())) return written ? Presence::Present : Presence::Absent;
    if (written.error().fault != cluster::Fault::Stale) return written.error();
  }
}

Diagnostic incomplete_search(std::vector<std::string> unlisted, std::vector<std::string> confined,
                             const std::string& ns) {
  constexpr std::size_t kKindsShown = 8;
  std::ranges::sort(unlisted);
  std::ranges::sort(confined);
  Diagnostic warning{.severity = Severity::Warning,
                     .code = "search-incomplete",
                     .message = "some kinds cannot be listed, so objects of them may have been missed",
                     .help = "if the app has such objects, repeat this with the right to list them"};
  if (!unlisted.empty()) warning.notes.push_back("not searched: " + some_of(unlisted, kKindsShown));
  if (!confined.empty())
    warning.notes.push_back(format("searched only in namespace {}: {}", ns, some_of(confined, kKindsShown)));
  return warning;
}

}  // namespace

Result<Diagnostics> search_all_kinds(cluster::Api& api, const Catalog& served, const std::string& labels,
                                     const std::string& fallback_ns,
                                     const std::function<void(const Json&)>& visit) {
  const std::vector<Resource> resources = served.preferred();
  std::vector<std::string> unlisted, confined;
  Result<> result;
  for_each_index(api.loop(), resources.size(), [&](std::size_t i) {
    const Resource& resource = resources[i];
    if (!resource.listable || resource.kind == "Event" || resource.kind == "ComponentStatus") return;
    const auto search = [&](const std::string& ns) {
      return api.each_page({resource, ns, labels, "", cluster::Detail::Metadata},
                           [&](const cluster::Page& page) {
                             std::ranges::for_each(page.items, visit);
                             return true;
                           });
    };
    auto listed = search("");
    const std::string kind = to_string(resource.group_kind());
    if (failed_with(listed, cluster::Fault::Forbidden) && resource.namespaced) {
      listed = search(fallback_ns);
      if (listed) confined.push_back(kind);
    }
    if (!listed && !is_absence(listed.error())) unlisted.push_back(kind);
    // Neither a narrow role nor another's broken API may stop the search.
    const bool is_outage =
        is_built_in_group(resource.group) &&
        (failed_with(listed, cluster::Fault::ServerBusy) || failed_with(listed, cluster::Fault::Throttled));
    if (is_outage || (!listed && engine::is_fatal(listed.error()))) {
      result = explain(listed.error(), "list " + resource.plural);
    }
  });
  if (!result) return result.error();
  if (unlisted.empty() && confined.empty()) return Diagnostics{};
  return Diagnostics{incomplete_search(std::move(unlisted), std::move(confined), fallback_ns)};
}

Result<Diagnostics> rebuild(cluster::Api& api, const Catalog& served, const ownership::AppId& app,
                            Record& record) {
  return search_all_kinds(api, served, app.label(), app.ns, [&](const Json& item) {
    if (ownership::belongs_to(item, app))
      record.inventory.try_emplace(key_of(item),
                                   engine::InventoryEntry{.origin = ownership::origin_of(item, app)});
  });
}

cluster::Reply<Presence> own(cluster::Api& api, const cluster::Target& target, const ownership::AppId& app) {
  return edit_metadata(api, target, app.manager(), [&](const Json& live) {
    JsonObject change{{"labels", JsonObject{{app.label(), ""}}}};
    if (auto entries = ownership::upgrade_managed_fields(live, app.manager()))
      change["managedFields"] = std::move(*entries);
    return ownership::belongs_to(live, app) ? JsonObject{} : change;
  });
}

cluster::Reply<Presence> disown(cluster::Api& api, const cluster::Target& target, const ownership::AppId& app,
                                const std::function<bool(const Json& live)>& is_still_wanted) {
  return edit_metadata(api, target, std::string{ownership::kUnnamedManager}, [&](const Json& live) {
    if (!ownership::belongs_to(live, app) || (is_still_wanted && !is_still_wanted(live))) return JsonObject{};
    return JsonObject{{"labels", JsonObject{{app.label(), nullptr}}},
                      {"managedFields", ownership::disown_fields(live, app.manager())}};
  });
}

cluster::Reply<Presence> hand_to_helm(cluster::Api& api, const cluster::Target& target,
                                      const ownership::AppId& app, const ownership::HelmRelease& release) {
  const std::string helm = "helm";
  return edit_metadata(api, target, helm, [&](const Json& live) {
    if (!ownership::belongs_to(live, app)) return JsonObject{};
    Json change = JsonObject{
        {"metadata", JsonObject{{"labels", JsonObject{{app.label(), nullptr}}},
                                {"managedFields", ownership::disown_fields(live, app.manager(), helm)}}}};
    ownership::add_helm_marks(change, release);
    return members_at(change, "metadata");
  });
}

}  // namespace keelson::app
