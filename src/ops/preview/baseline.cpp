#include "ops/preview/baseline.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "ownership/added_fields.hpp"
#include "ownership/local_apply.hpp"

namespace keelson::ops {
namespace {

constexpr std::size_t kDeparturesShown = 10;

void erase_leaves(Json& object, const Json& fields, FieldPath& path) {
  if (members_at(fields).empty() && !path.empty()) ownership::erase_field(object, path);
  for (const auto& child : members_at(fields)) {
    if (child.key() == ".") continue;
    path.emplace_back(child.key());
    erase_leaves(object, child.value(), path);
    path.pop_back();
  }
}

// An autoscaler, or a controller that reports on the object, must not undo a review.
std::string state_of(const Json& live, const std::vector<ownership::ExternalField>& external) {
  if (live.is_null()) return "";
  Json settled = live;
  for (const ownership::ExternalField& field : external) ownership::erase_field(settled, field.path);
  for (const Json& entry : managed_entries(live)) {
    FieldPath path;
    if (text_at(entry, "subresource") == "status") erase_leaves(settled, at(entry, "fieldsV1"), path);
  }
  return short_digest(
      format("{} {}", uid_of(live), to_canonical_json(ownership::substance_of(std::move(settled)))));
}

Diagnostic stale_plan(std::string message, std::vector<std::string> notes = {}) {
  return {.code = "stale-plan",
          .message = std::move(message),
          .notes = std::move(notes),
          .help = "nothing has been written; make a new plan, and review that"};
}

// A hook may run twice, and is one object all the same.
std::map<ObjectKey, const ReviewedChange*> by_object(const Baseline& baseline) {
  std::map<ObjectKey, const ReviewedChange*> changes;
  for (const ReviewedChange& one : baseline.changes) changes.try_emplace(one.change.object, &one);
  return changes;
}

// Completes the object's name; empty if nothing has moved.
std::string departure(const ReviewedChange* then, const ReviewedChange* now) {
  if (now == nullptr) return format("no longer needs to be {}", to_string(then->change.action));
  const Change& change = now->change;
  if (then == nullptr) return format("would now be {} too", to_string(change.action));
  if (then->change.action != change.action)
    return format("would now be {}, not {}", to_string(change.action), to_string(then->change.action));
  if (then->state != now->state) return "has been changed by someone else";
  if (then->change.migrates != change.migrates) return "has other stored versions";
  if (then->change.loses == change.loses || change.loses.empty()) return "";
  return "would now lose " + change.loses;
}

}  // namespace

Baseline baseline_of(const Preparation& prepared, const Effects& effects) {
  const engine::ApplyPlan& plan = prepared.plan;
  Baseline baseline;
  if (const app::Revision* latest = prepared.record.latest()) baseline = {latest->number, latest->content};
  for (std::size_t id = 0; id < effects.results.size(); ++id) {
    const auto& [change, before, after] = effects.results[id];
    if (change.action == Action::Unchanged) continue;
    ReviewedChange& reviewed = baseline.changes.emplace_back(ReviewedChange{change});
    if (id >= plan.objects.size()) {
      // Without its manifest, only the object itself tells that an autoscaler has a say in it.
      const bool is_scaled = ownership::is_scaled_by_controller(before);
      reviewed.state = state_of(before, ownership::external_fields(make_object(before), is_scaled, {}));
    } else if (change.action != Action::Created) {
      reviewed.state = state_of(before, plan.object_plans[id].external);
    } else if (const auto prefix = text_at(plan.objects[id].body, "metadata.generateName"); !prefix.empty()) {
      reviewed.change.object.name = prefix;
    }
  }
  return baseline;
}

Result<> check_revision(const Baseline& reviewed, const app::Record& record) {
  const app::Revision latest = record.latest() != nullptr ? *record.latest() : app::Revision{};
  if (latest.number == reviewed.revision && latest.content == reviewed.content) return {};
  const auto describe = [](int number) {
    return number == 0 ? "not installed" : format("at revision {}", number);
  };
  if (latest.number == reviewed.revision)
    return stale_plan("the app has been installed anew since the plan was made");
  return stale_plan(format("the app is {}, and was {} when the plan was made", describe(latest.number),
                           describe(reviewed.revision)));
}

Result<> check_changes(const Baseline& reviewed, const Baseline& now) {
  auto old = by_object(reviewed), next = by_object(now);
  for (const auto& [key, change] : next) old.try_emplace(key);
  std::vector<std::string> notes;
  for (const auto& [key, change] : old) {
    if (const std::string how = departure(change, next[key]); !how.empty())
      notes.push_back(format("{} {}", to_string(key), how));
  }
  const std::size_t count = notes.size();
  if (count == 0) return {};
  if (count > kDeparturesShown) notes.resize(kDeparturesShown);
  return stale_plan(
      format("{} {} changed since the plan was made", count_of(count, "object"), count == 1 ? "has" : "have"),
      std::move(notes));
}

}  // namespace keelson::ops
