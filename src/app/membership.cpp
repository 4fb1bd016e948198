#include "app/membership.hpp"

#include "base/text.hpp"
#include "engine/ownership.hpp"
#include "engine/refusal.hpp"
#include "manifest/kinds.hpp"

namespace keelson::app {

bool belongs_to(const Json& live, const AppId& app) {
  return includes(engine::apps_owning(live), app.manager());
}

Result<> rebuild(cluster::Api& api, const Catalog& served, const AppId& app, std::optional<Record>& record) {
  const std::vector<Resource> resources = served.preferred();
  if (!record) record.emplace();
  Result<> result;
  for_each_index(api.loop(), resources.size(), [&](std::size_t i) {
    const Resource& resource = resources[i];
    if (!resource.listable || resource.kind == "Event" || resource.kind == "ComponentStatus") return;
    auto listed = api.list({resource, "", app.label(), "", cluster::Detail::Metadata});
    if (failed_with(listed, cluster::Fault::Forbidden) && resource.namespaced) {
      listed = api.list({resource, app.ns, app.label(), "", cluster::Detail::Metadata});
    }
    // What may not be listed could not be deleted either, and others' broken APIs are not the app's concern.
    const bool is_outage =
        is_built_in_group(resource.group) &&
        (failed_with(listed, cluster::Fault::ServerBusy) || failed_with(listed, cluster::Fault::Throttled));
    if (is_outage || (!listed && engine::dooms_the_run(listed.error()))) {
      result = explain(listed.error(), "list " + resource.plural);
    }
    if (!listed) return;
    for (const Json& item : listed->items) {
      if (belongs_to(item, app)) record->inventory.try_emplace(key_of(item));
    }
  });
  return result;
}

cluster::Reply<bool> disown(cluster::Api& api, const cluster::Target& target, const AppId& app) {
  for (;;) {
    const auto live = api.find(target, cluster::Detail::Metadata);
    if (!live) return live.error();
    if (!belongs_to(*live, app)) return !live->is_null();
    Json change;
    make_at(change, "metadata") = JsonObject{{"resourceVersion", at(*live, "metadata.resourceVersion")},
                                             {"labels", JsonObject{{app.label(), nullptr}}},
                                             {"managedFields", engine::disown_fields(*live, app.manager())}};
    const auto written =
        api.patch(target, cluster::Patch::Merge, change, {.detail = cluster::Detail::Metadata});
    if (written || is_absence(written.error())) return written.has_value();
    if (written.error().fault != cluster::Fault::Stale) return written.error();
  }
}

}  // namespace keelson::app
