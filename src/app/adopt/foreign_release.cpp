#include "app/adopt/foreign_release.hpp"

#include "app/record/membership.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "cluster/resources.hpp"
#include "engine/gate/executor.hpp"
#include "manifest/hooks.hpp"
#include "manifest/list_steps.hpp"
#include "ownership/fields.hpp"
#include "ownership/other_tools.hpp"

namespace keelson::app {
namespace {

constexpr std::string_view kApplySetPrefix = "applyset.kubernetes.io/";

// The part of `value` that a fieldsV1 tree covers.
Json project(const Json& value, const Json& fields) {
  if (members_at(fields).empty()) return value;
  if (!value.is_array()) {
    JsonObject kept;
    for (const auto& entry : members_at(value)) {
      const Json& owned = member(fields, format("f:{}", std::string_view{entry.key()}));
      if (!owned.is_null()) kept[entry.key()] = project(entry.value(), owned);
    }
    return kept;
  }
  JsonArray kept;
  for (const Json& item : value.get_array()) {
    for (const auto& entry : members_at(fields)) {
      if (designates_item(entry.key(), item)) kept.push_back(project(item, entry.value()));
    }
  }
  return kept;
}

Result<> add_members(const ReleaseSearch& search, const std::string& labels, ForeignRelease& found,
                     const std::function<bool(const Json&)>& is_member) {
  auto warnings = search_all_kinds(search.api, search.served, labels, search.ns, [&](const Json& item) {
    if (is_member(item)) found.members.insert(key_of(item));
  });
  if (!warnings) return warnings.error();
  found.warnings = std::move(*warnings);
  return {};
}

Result<cluster::Target> apply_set_parent(const ReleaseSearch& search) {
  const auto parts = split(search.name, '/');
  if (parts.size() != 2) return cluster::Target{cluster::resources::kSecrets, search.ns, search.name};
  for (const Resource& resource : search.served.preferred()) {
    const std::string suffix = resource.group.empty() ? "" : "." + resource.group;
    if (includes(std::vector{resource.plural + suffix, lowercase(resource.kind) + suffix}, parts.front())) {
      return cluster::Target{resource, search.ns, std::string{parts.back()}};
    }
  }
  return no_such_release("ApplySet " + search.name, "name its parent as kubectl's --applyset does");
}

}  // namespace

Diagnostic no_such_release(std::string_view title, std::string help) {
  return {.code = "no-such-release", .message = format("there is no {}", title), .help = std::move(help)};
}

Result<ForeignRelease> find_argo_application(const ReleaseSearch& search) {
  ForeignRelease found{.title = "Argo CD application " + search.name};
  const auto searched = add_members(search, "", found, [&](const Json& item) {
    return ownership::argo_application_of(item) == search.name && annotation(item, kArgoHook).empty();
  });
  if (!searched) return searched.error();
  if (found.members.empty()) {
    Diagnostic none =
        no_such_release(found.title, "its objects must carry the annotation argocd.argoproj.io/tracking-id");
    for (const Diagnostic& warning : found.warnings) none.notes = warning.notes;
    return none;
  }
  const Resource* applications = search.served.find(GroupKind{"argoproj.io", "Application"});
  if (applications == nullptr) return found;
  // Outside Argo CD's own namespace, an application is tracked as NAMESPACE_NAME.
  const auto parts = split(search.name, '_');
  const auto listed = search.api.list({*applications, std::string{parts.size() == 2 ? parts.front() : ""}, "",
                                       cluster::name_selector(parts.back()), cluster::Detail::Metadata});
  if (!listed || listed->items.size() != 1) return found;
  const Json& application = listed->items.front();
  // Its finalizers are what would delete the objects along with it.
  Json disarm;
  make_at(disarm, "metadata.finalizers") = nullptr;
  found.records.push_back({cluster::target_of(*applications, key_of(application)), std::move(disarm)});
  return found;
}

Result<ForeignRelease> find_kapp_app(const ReleaseSearch& search) {
  ForeignRelease found{.title = format("kapp app {}/{}", search.ns, search.name)};
  Json spec;
  for (const char* suffix : {"", ".apps.k14s.io"}) {
    const cluster::Target target{cluster::resources::kConfigMaps, search.ns, search.name + suffix};
    const auto record = search.api.find(target);
    if (!record) return explain(record.error(), "read the " + found.title);
    if (!members_at(*record, "metadata.labels").contains("kapp.k14s.io/is-app")) continue;
    spec = parse_json(text_at(*record, "data.spec")).value_or(nullptr);
    found.records.push_back({target});
  }
  if (text_at(spec, "labelValue").empty()) return no_such_release(found.title, "`kapp list -A` shows them");
  const auto changes =
      search.api.list({cluster::resources::kConfigMaps, search.ns,
                       "kapp.k14s.io/is-app-change,kapp.k14s.io/app-change-app=" + search.name, "",
                       cluster::Detail::Metadata});
  for (const Json& change : changes ? changes->items : std::vector<Json>{}) {
    found.records.insert(found.records.begin(),
                         {cluster::target_of(cluster::resources::kConfigMaps, key_of(change))});
  }
  const std::string labels = format("{}={}", text_at(spec, "labelKey"), text_at(spec, "labelValue"));
  if (auto searched = add_members(search, labels, found, ownership::is_made_by_kapp); !searched)
    return searched.error();
  return found;
}

Result<ForeignRelease> find_apply_set(const ReleaseSearch& search) {
  ForeignRelease found{.title = format("ApplySet {}/{}", search.ns, search.name)};
  const auto target = apply_set_parent(search);
  if (!target) return target.error();
  const auto parent = search.api.find(*target);
  if (!parent) return explain(parent.error(), "read the " + found.title);
  const auto key = [](std::string_view name) { return format("{}{}", kApplySetPrefix, name); };
  const std::string_view id = label(*parent, key("id"));
  if (id.empty()) return no_such_release(found.title, "name its parent as kubectl's --applyset does");

  // Controllers copy labels, so only the kinds that the parent lists count.
  const std::string listed = format("{},{}", annotation(*parent, key("contains-group-kinds")),
                                    annotation(*parent, key("contains-group-resources")));
  const auto searched =
      add_members(search, format("{}={}", ownership::kApplySetLabel, id), found, [&](const Json& item) {
        const Resource& resource = *search.served.find(key_of(item).group_kind());
        return includes(split(listed, ','), to_string(resource.group_kind())) ||
               includes(split(listed, ','), to_string(GroupKind{resource.group, resource.plural}));
      });
  if (!searched) return searched.error();

  Json unmark;
  make_at(unmark, "metadata.labels") = JsonObject{{key("id"), nullptr}};
  const bool is_bare = target->resource.group.empty() && members_at(*parent, "data").empty() &&
                       members_at(*parent, "binaryData").empty();
  found.records.push_back({*target, is_bare ? Json() : std::move(unmark), !is_bare});
  return found;
}

Result<> retire(cluster::Api& api, const ForeignRelease& release) {
  for (const ForeignRelease::RecordObject& record : release.records) {
    const std::string doing = format("retire {} {}", record.target.resource.kind, record.target.name);
    auto live = api.find(record.target, cluster::Detail::Metadata);
    if (!live) return explain(live.error(), doing);
    if (live->is_null()) continue;
    if (const auto verdict = safety::decide(safety::Act::DeleteRecord, {key_of(*live), *live}, {}); !verdict)
      return engine::explain_objection(verdict.error(), "to retire " + release.title);
    if (!record.before_deleting.is_null()) {
      auto written = api.patch(record.target, cluster::Patch::Merge, record.before_deleting,
                               {.detail = cluster::Detail::Metadata});
      if (!written && !is_absence(written.error())) return explain(written.error(), doing);
      if (written) live = std::move(written->object);
    }
    if (record.holds_other_data) continue;
    if (const auto sent = engine::delete_record_object(api, record.target, *live); !sent)
      return explain(sent.error(), doing);
  }
  return {};
}

Json installed_fields(const Json& live, std::string_view manager) {
  Json inherited = live;
  if (auto entries = ownership::upgrade_managed_fields(live, manager))
    make_at(inherited, "metadata.managedFields") = *entries;
  const Json& fields = at(applied_entry(inherited, manager), "fieldsV1");
  Json manifest = members_at(fields).empty() ? live : project(live, fields);
  for (const char* path : {"apiVersion", "kind", "metadata.name", "metadata.namespace"}) {
    if (!at(live, path).is_null()) make_at(manifest, path) = at(live, path);
  }
  return manifest;
}

}  // namespace keelson::app
