#include "graph/stages.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "graph/hook_needs.hpp"
#include "graph/requested_order.hpp"

namespace keelson::graph {
namespace {

constexpr std::size_t kNoStage = SIZE_MAX;

using StageKey = std::tuple<Phase, long long, std::string_view, bool, std::string_view>;

// Helm runs its hooks singly, by weight, name and kind.
StageKey stage_key(const Object& object, const SyncPosition& position) {
  if (!position.is_helm_hook()) return {position.phase, position.wave, "", false, ""};
  return {position.phase, position.wave, object.key.name, runs_to_completion(object.key), object.key.kind};
}

std::string stage_name(const SyncPosition& position) {
  if (position.phase == Phase::During) return format("wave {}", position.wave);
  return format("the {} hooks of {} {}",
                position.phase == Phase::Before  ? "pre"
                : position.phase == Phase::After ? "post"
                                                 : "other",
                position.is_helm_hook() ? "weight" : "wave", position.wave);
}

std::string_view stage_rule(const SyncPosition& position) {
  return position.phase == Phase::During ? "wave" : "hook";
}

Diagnostic moved_up_note(const Object& object, const SyncPosition& to) {
  return {.severity = Severity::Note,
          .code = "moved-up",
          .message = format("{} is applied early, for the sake of {}", to_string(object.key), stage_name(to)),
          .where = object.where};
}

}  // namespace

Milestone milestone_that_ends(const Object& object, const SyncPosition& position) {
  const bool need_only_exist =
      position.is_helm_hook() && !runs_to_completion(object.key) && object.key != kinds::kCrd;
  return need_only_exist ? Milestone::Applied : Milestone::Ready;
}

Stages::Stages(Inference& inference) : in_(inference), stage_of_(inference.bundle.size()) {
  std::map<SourceId, std::map<StageKey, ObjectIds>> sources;
  for (ObjectId id = 0; id < in_.bundle.size(); ++id) {
    sources[in_.bundle[id].source][stage_key(in_.bundle[id], in_.positions[id])].push_back(id);
  }
  for (auto& [number, stages] : sources) {
    if (stages.size() < 2) continue;
    Source& source = sources_.emplace_back();
    for (auto& [key, members] : stages) {
      for (const ObjectId id : members) stage_of_[id] = source.stages.size();
      source.stages.push_back(std::move(members));
    }
  }
}

bool Stages::is_later(ObjectId object, ObjectId than) const {
  return in_.bundle[object].source == in_.bundle[than].source && stage_of_[object] > stage_of_[than];
}

StepId Stages::done(ObjectId id) {
  return in_.builder.step(id, milestone_that_ends(in_.bundle[id], in_.positions[id]));
}

// A hook may depend on an ordinary object, which is how it says that it needs that early.
void Stages::reject_dependencies_on_later_waves(ObjectId id) {
  for (const ObjectId needed : dependencies_in(in_.bundle, id)) {
    if (!is_later(needed, id) || (in_.positions[id].hook && !in_.positions[needed].hook)) continue;
    const std::string own = to_string(in_.bundle[id].key);
    const std::string other = to_string(in_.bundle[needed].key);
    in_.diagnostics.push_back(
        {.code = "ordering-cycle",
         .message = format("{} is asked to wait for itself", own),
         .where = location_of_annotation(in_.bundle[id], kDependsOn),
         .notes = {format("{} waits for {}: depends-on names it", own, other),
                   format("{} waits for {}: it is in {}, which follows {}", other, own,
                          stage_name(in_.positions[needed]), stage_name(in_.positions[id]))},
         .help = "remove one of the annotations that ask for this order"});
  }
}

void Stages::overrule() {
  if (sources_.empty()) return;
  for (ObjectId id = 0; id < in_.bundle.size(); ++id) reject_dependencies_on_later_waves(id);
  in_.builder.withdraw_preferences([this](ObjectId waiter, ObjectId needed) {
    // A hook gets one try, so it had better find the kinds that its roles mention.
    const bool hook_needs_kind = in_.positions[waiter].hook && in_.bundle[needed].key == kinds::kCrd;
    return is_later(needed, waiter) && !hook_needs_kind;
  });
  // A backup must see the old Secret and the old schema, so only what does not exist yet may move up.
  StepIds pre_hooks;
  for (ObjectId id = 0; id < in_.bundle.size() && !in_.inputs.existing.empty(); ++id) {
    if (in_.positions[id].hook && in_.positions[id].phase == Phase::Before) pre_hooks.push_back(done(id));
  }
  in_.builder.withdraw_needs(pre_hooks, [this](ObjectId hook, ObjectId needed) {
    return !in_.positions[needed].hook && is_later(needed, hook) &&
           in_.inputs.existing.contains(in_.bundle[needed].key);
  });
}

// By step: the first stage that waits for it.
std::vector<std::size_t> Stages::first_needed_in(const Source& source) {
  std::vector<std::size_t> first(in_.builder.graph().steps().size(), kNoStage);
  for (std::size_t stage = 0; stage < source.stages.size(); ++stage) {
    StepIds open;
    for (const ObjectId id : source.stages[stage]) {
      open.push_back(done(id));
      append(open, webhooks_to_start_for(in_, id));
    }
    while (!open.empty()) {
      const StepId step = open.back();
      open.pop_back();
      if (first[step] != kNoStage) continue;
      first[step] = stage;
      for (const Edge& edge : in_.builder.graph().steps()[step].edges) open.push_back(edge.needs);
    }
  }
  return first;
}

StepId Stages::end_of(const ObjectIds& stage, bool moved_up, std::optional<StepId> previous) {
  if (stage.size() == 1 && !moved_up) return done(stage.front());
  const SyncPosition& position = in_.positions[stage.front()];
  in_.builder.begin_rule(stage_rule(position));
  const StepId end = in_.builder.barrier(stage_name(position));
  if (previous) in_.builder.connect(end, *previous, "it comes first");
  for (const ObjectId id : stage) in_.builder.connect(end, done(id), "it is one of them");
  return end;
}

void Stages::connect(Source& source) {
  const std::vector<std::size_t> first = first_needed_in(source);
  const auto position_of_stage = [&](std::size_t stage) -> const SyncPosition& {
    return in_.positions[source.stages[stage].front()];
  };
  const auto follow = [&](ObjectId id, std::optional<StepId> step, const SyncPosition& position) {
    in_.builder.begin_rule(stage_rule(position));
    if (step) in_.builder.connect(in_.builder.applied(id), *step, "it comes before " + stage_name(position));
  };
  std::vector<std::optional<StepId>> starts;
  std::optional<StepId> latest;
  std::optional<StepId> pre_hooks_end;
  std::optional<StepId> waves_end;
  for (std::size_t stage = 0; stage < source.stages.size(); ++stage) {
    const SyncPosition& position = position_of_stage(stage);
    // Post hooks follow the waves by edges of their own.
    if (position.phase == Phase::After &&
        (stage == 0 || position_of_stage(stage - 1).phase != Phase::After)) {
      waves_end = std::exchange(latest, pre_hooks_end);
    }
    starts.push_back(latest);
    bool moved_up = false;
    for (const ObjectId id : source.stages[stage]) {
      const std::size_t own = first[in_.builder.applied(id)];
      follow(id, starts[own], position_of_stage(own));
      if (own != stage) in_.diagnostics.push_back(moved_up_note(in_.bundle[id], position_of_stage(own)));
      moved_up = moved_up || own != stage;
      if (position_of_stage(own).phase != Phase::After) continue;
      if (in_.positions[id].is_helm_hook()) {
        source.post_hooks.push_back(id);
      } else {
        follow(id, waves_end, position);
      }
    }
    if (stage + 1 == source.stages.size()) break;
    latest = end_of(source.stages[stage], moved_up, latest);
    if (position.phase == Phase::Before) pre_hooks_end = latest;
  }
}

void Stages::connect() {
  for (Source& source : sources_) {
    connect(source);
    if (const auto maker = likely_certificate_maker(in_, source.post_hooks)) {
      in_.certificate_makers.emplace(in_.bundle[*maker].source, *maker);
    }
  }
}

void Stages::connect_post_hooks() {
  in_.builder.begin_rule("hook");
  for (const Source& source : sources_) {
    if (source.post_hooks.empty()) continue;
    const StepSet after_hooks =
        in_.builder.waiters_of(in_.builder.steps(source.post_hooks, Milestone::Applied));
    const StepId in_place = in_.builder.barrier("what precedes the post hooks");
    for (const ObjectIds& stage : source.stages) {
      for (const ObjectId id : stage) {
        if (in_.positions[id].phase != Phase::During) continue;
        const StepId step = in_.inputs.waits ? done(id) : in_.builder.applied(id);
        if (!has_step(after_hooks, step)) in_.builder.connect(in_place, step, "it is one of them");
      }
    }
    for (const ObjectId id : source.post_hooks) {
      in_.builder.connect_yielding(in_.builder.applied(id), in_place,
                                   "it is a post hook; it goes early if only a Secret or a CA is lacking");
    }
  }
}

}  // namespace keelson::graph
