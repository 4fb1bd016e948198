#include "app/record/drift.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/list_steps.hpp"

namespace keelson::app {
namespace {

// Walks a manifest and our fieldsV1 tree side by side.
class LossFinder {
 public:
  LossFinder(const Json& live, const std::vector<ownership::ExternalField>& external)
      : live_(live), external_(external) {}

  // Where `ours` has no children, the server owns the value as one.
  void compare(const Json& wanted, const Json& ours, const std::string& shown) {
    if (is_exempt(wanted, shown)) return;
    if (!ours.is_null() && members_at(ours).empty()) return;
    if (wanted.is_object() && !members_at(ours.is_null() ? theirs() : ours).empty()) {
      for (const auto& field : wanted.get_object()) {
        descend("f:" + std::string{field.key()}, field.value(), ours,
                ownership::path_to_key(shown, field.key()));
      }
    } else if (const JsonArray& items = items_at(wanted);
               !items.empty() && is_merged_by_item(items[0], ours)) {
      for (const Json& item : items) compare_item(item, ours, shown);
    } else if (ours.is_null()) {
      lose(shown);
    }
  }

  std::vector<std::string> lost;

 private:
  bool is_exempt(const Json& wanted, const std::string& shown) const {
    constexpr std::array<std::string_view, 6> kNeverOwned{
        "apiVersion", "kind", "status", "metadata.name", "metadata.namespace", "metadata.generateName"};
    return wanted.is_null() || includes(kNeverOwned, shown) ||
           (wanted.is_structured() && members_at(wanted).empty() && items_at(wanted).empty()) ||
           std::ranges::any_of(external_,
                               [&](const ownership::ExternalField& field) { return field.path == path_; });
  }

  // All that anybody owns at the current path. Everything has metadata, though none of it may be owned.
  Json theirs() const {
    Json fields;
    if (path_ == FieldPath{"f:metadata"}) return JsonObject{{".", JsonObject{}}};
    for (const Json& entry : managed_entries(live_)) {
      if (const Json& some = fields_at(at(entry, "fieldsV1"), path_); !some.is_null())
        merge_fields(fields, some);
    }
    return fields;
  }

  bool is_merged_by_item(const Json& item, const Json& ours) const {
    return !ours.is_null() || !step_to_item(theirs(), item).empty();
  }

  void compare_item(const Json& item, const Json& ours, const std::string& shown) {
    std::string step{step_to_item(ours, item)};
    if (step.empty()) step = step_to_item(theirs(), item);
    descend(step.empty() ? "k:" : step, item, ours, ownership::path_to_item(shown, text_at(item, "name")));
  }

  void descend(std::string step, const Json& wanted, const Json& ours, const std::string& shown) {
    const Json& child = member(ours, step);
    path_.push_back(std::move(step));
    compare(wanted, child, shown);
    path_.pop_back();
  }

  void lose(const std::string& shown) {
    const auto owners = owners_of(live_, path_);
    lost.push_back(format("{} ({})", shown, owners.empty() ? "removed" : "by " + join(owners, ", ")));
  }

  const Json& live_;
  const std::vector<ownership::ExternalField>& external_;
  FieldPath path_;
};

// An autoscaler that came after the last apply changes the fingerprint, though nothing has drifted.
bool was_only_autoscaled(const Object& manifest, const engine::ObjectPlan& planned,
                         const engine::ObjectState& current, const engine::ApplyPolicy& policy) {
  const auto external_before = ownership::external_fields(manifest, false, policy.ignored_fields);
  if (external_before.size() == planned.external.size()) return false;
  Json entry = applied_entry(current.live.object, policy.manager);
  if (!at(manifest.body, "spec.replicas").is_null())
    make_at(entry, "fieldsV1.f:spec.f:replicas") = JsonObject{};
  Json before;
  make_at(before, "metadata.managedFields").emplace_array().push_back(std::move(entry));
  return ownership::fingerprint(before, policy.manager, external_before) == current.entry.fingerprint;
}

}  // namespace

Drift drift_of(const Object& manifest, const engine::ObjectPlan& planned, const engine::ObjectState& current,
               const engine::ApplyPolicy& policy) {
  const Json& live = current.live.object;
  if (!planned.writes() || current.live.error) return Drift::None;
  if (current.entry.hash != planned.hash) return Drift::Unapplied;
  if (live.is_null() || is_terminating(live)) return Drift::Deleted;
  if (uid_of(live) != current.entry.uid) return Drift::Recreated;
  // Another app has upgraded the CRD, and an apply would leave it so.
  if (planned.mode == engine::ApplyMode::KeepLive) return Drift::None;
  const bool as_left =
      ownership::fingerprint(live, policy.manager, planned.external) == current.entry.fingerprint;
  return as_left || was_only_autoscaled(manifest, planned, current, policy) ? Drift::None : Drift::Edited;
}

std::vector<std::string> lost_fields(const Json& manifest, const Json& live, std::string_view manager,
                                     const std::vector<ownership::ExternalField>& external) {
  LossFinder finder{live, external};
  finder.compare(manifest, at(applied_entry(live, manager), "fieldsV1"), "");
  return std::move(finder.lost);
}

std::vector<ownership::AddedField> added_to(const Object& manifest, const engine::ObjectPlan& planned,
                                            const engine::ObjectState& current,
                                            const engine::ApplyPolicy& policy) {
  const Json& live = current.live.object;
  if (planned.mode == engine::ApplyMode::KeepLive || !is_applied_by(live, policy.manager)) return {};
  return ownership::added_fields(manifest.body, live, planned.external);
}

}  // namespace keelson::app
