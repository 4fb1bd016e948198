#include "engine/apply/leftovers.hpp"

#include <algorithm>
#include <span>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/managed_fields.hpp"
#include "ownership/fields.hpp"
#include "ownership/local_apply.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::engine {
namespace {

bool is_set_by_installer(const Json& live, const FieldPath& path, std::string_view manager) {
  return std::ranges::any_of(owners_of(live, path), [&](const std::string& owner) {
    return owner == manager || ownership::is_installer(owner);
  });
}

// Gives what `steps` lead to in `live` the manifest's value. A step into a list takes each item of ours by
// its name.
void restore(Json& live, const Json& ours, std::span<const std::string_view> steps) {
  if (ours.is_null()) return;
  if (live.is_array()) {
    for (Json& item : live.get_array()) {
      const auto is_namesake = [&](const Json& other) {
        return !text_at(item, "name").empty() && at(other, "name") == at(item, "name");
      };
      if (std::ranges::count_if(items_at(ours), is_namesake) == 1)
        restore(item, *std::ranges::find_if(items_at(ours), is_namesake), steps);
    }
  } else if (steps.empty()) {
    live = ours;
  } else if (const std::string_view field = steps.front().substr(0, steps.front().find('['));
             Json* child = find_at(live, field)) {
    restore(*child, at(ours, field), steps.subspan(1));
  }
}

// A default or a hand's edit has taken another member of a union, or the name of one of our items.
Json patch_for_clashes(const Json& manifest, const Json& live, const cluster::Error& error) {
  Json mended = live;
  for (const Json& cause : items_at(error.causes)) {
    const std::string_view field = text_at(cause, "field"), words = text_at(cause, "message");
    const bool is_clash = contains(words, "more than 1") || contains(words, "more than one") ||
                          contains(words, "may not be specified when") ||
                          (contains(words, "Duplicate value") && field.ends_with(".name"));
    auto steps = split(field, '.');
    if (!is_clash || !contains(field, "[") || steps.size() < 2) continue;
    steps.pop_back();
    if (!contains(steps.back(), "ontainers[")) restore(mended, manifest, steps);
  }
  if (mended == live) return {};
  Json patch = ownership::merge_patch_between(live, mended);
  // It replaces whole lists.
  make_at(patch, "metadata.resourceVersion") = at(live, "metadata.resourceVersion");
  return patch;
}

}  // namespace

Json patch_for_blocking_defaults(const Json& manifest, const Json& live, const cluster::Error& error,
                                 bool overrides_others) {
  Json patch;
  if (!is_built_in_group(key_of(manifest).group)) return patch;
  // An injected CA outlives the conversion webhook that the manifest has given up.
  if (key_of(manifest) == kinds::kCrd && !schema::converts_by_webhook(manifest) &&
      contains(error.message, "should not be set when strategy is not set to Webhook")) {
    make_at(patch, "spec.conversion") = JsonObject{{"strategy", "None"}, {"webhook", nullptr}};
    return patch;
  }
  for (const Json& cause : items_at(error.causes)) {
    const std::string_view field = text_at(cause, "field"), words = text_at(cause, "message");
    const std::string_view parent = field.substr(0, field.rfind('.'));
    const bool is_excluded = contains(words, "may not be specified") || contains(words, "only allowed for") ||
                             contains(words, "may only be used");
    if (!is_excluded || !at(manifest, field).is_null() || at(live, field).is_null()) continue;
    // Along with the choice that excludes it, or the server would default it again.
    for (const auto& sibling : members_at(manifest, parent)) {
      if (sibling.value().is_primitive())
        make_at(patch, format("{}.{}", parent, std::string_view{sibling.key()})) = sibling.value();
    }
    make_at(patch, field) = nullptr;
  }
  return patch.is_null() && overrides_others ? patch_for_clashes(manifest, live, error) : patch;
}

Json patch_for_lost_versions(const Json& live, const Catalog& served) {
  JsonArray entries = managed_entries(live);
  for (Json& entry : entries) {
    if (served.find(key_of(live).group_kind(), version_of(text_at(entry, "apiVersion"))) == nullptr)
      make_at(entry, "apiVersion") = at(live, "apiVersion");
  }
  return JsonObject{{"metadata", JsonObject{{"managedFields", std::move(entries)},
                                            {"resourceVersion", at(live, "metadata.resourceVersion")}}}};
}

void settle_blanks(Json& body, const Json& live, std::string_view manager) {
  const ObjectKey key = key_of(body);
  if (key == kinds::kClaim && at(body, "spec.volumeName") == "") erase_at(body, "spec.volumeName");
  const auto pod_template = pod_template_path(key);
  // The template of a Pod or a Job cannot change.
  if (!pod_template || key == kinds::kPod || key == kinds::kJob) return;
  const std::string path = format("{}.spec", *pod_template);
  Json* spec = find_at(body, path);
  if (spec == nullptr || !spec->is_object() || !text_at(*spec, "serviceAccountName").empty() ||
      !text_at(*spec, "serviceAccount").empty())
    return;
  FieldPath account;
  for (const std::string_view step : split(path, '.')) account.push_back(format("f:{}", step));
  account.emplace_back("f:serviceAccountName");
  // The server keeps a copy under the field's old name, and would restore the account from that.
  if (is_set_by_installer(live, account, manager)) {
    make_at(*spec, "serviceAccountName") = "";
    make_at(*spec, "serviceAccount") = "";
  }
}

bool drops_cluster_ip(const Json& body, const Json& live, std::string_view manager) {
  return key_of(body) == kinds::kService && text_at(body, "spec.clusterIP").empty() &&
         items_at(body, "spec.clusterIPs").empty() && text_at(body, "spec.type") != "ExternalName" &&
         is_set_by_installer(live, {"f:spec", "f:clusterIP"}, manager);
}

std::optional<cluster::Error> ignored_change(const Json& body, const Json& live, std::string_view manager) {
  if (text_at(live, "spec.clusterIP") != "None" || !drops_cluster_ip(body, live, manager))
    return std::nullopt;
  return cluster::Error{.fault = cluster::Fault::Immutable,
                        .message = "a headless Service cannot be given an address",
                        .causes = JsonArray(1, JsonObject{{"field", "spec.clusterIP"}})};
}

}  // namespace keelson::engine
