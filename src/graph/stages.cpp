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
StageKey stage_key(const Object& object, const Role& role) {
  if (!role.is_helm_hook()) return {role.phase, role.wave, "", false, ""};
  return {role.phase, role.wave, object.key.name, runs_to_completion(object.key), object.key.kind};
}

std::string stage_name(const Role& role) {
  if (role.phase == Phase::During) return format("wave {}", role.wave);
  return format("the {} hooks of {} {}",
                role.phase == Phase::Before  ? "pre"
                : role.phase == Phase::After ? "post"
                                             : "other",
                role.is_helm_hook() ? "weight" : "wave", role.wave);
}

std::string_view stage_rule(const Role& role) { return role.phase == Phase::During ? "wave" : "hook"; }

Diagnostic moved_up_note(const Object& object, const Role& to) {
  return {.severity = Severity::Note,
          .code = "moved-up",
          .message = format("{} is applied early, for the sake of {}", to_string(object.key), stage_name(to)),
          .where = object.where};
}

}  // namespace

Milestone milestone_that_ends(const Object& object, const Role& role) {
  const bool need_only_exist =
      role.is_helm_hook() && !runs_to_completion(object.key) && object.key != kinds::kCrd;
  return need_only_exist ? Milestone::Applied : Milestone::Ready;
}

Stages::Stages(Inference& inference) : in_(inference), stage_of_(inference.bundle.size()) {
  std::map<std::size_t, std::map<StageKey, ObjectIds>> sources;
  for (ObjectId id = 0; id < in_.bundle.size(); ++id) {
    sources[in_.bundle[id].source][stage_key(in_.bundle[id], in_.roles[id])].push_back(id);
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
  return in_.draft.step(id, milestone_that_ends(in_.bundle[id], in_.roles[id]));
}

// A hook may depend on an ordinary object, which is how it says that it needs that early.
void Stages::reject_dependencies_on_later_waves(ObjectId id) {
  for (const ObjectId needed : dependencies_in(in_.bundle, id)) {
    if (!is_later(needed, id) || (in_.roles[id].hook && !in_.roles[needed].hook)) continue;
    const std::string own = to_string(in_.bundle[id].key);
    const std::string other = to_string(in_.bundle[needed].key);
    in_.diagnostics.push_back({.code = "ordering-cycle",
                               .message = format("{} is asked to wait for itself", own),
                               .where = location_of_annotation(in_.bundle[id], kDependsOn),
                               .notes = {format("{} waits for {}: depends-on names it", own, other),
                                         format("{} waits for {}: it is in {}, which follows {}", other, own,
                                                stage_name(in_.roles[needed]), stage_name(in_.roles[id]))},
                               .help = "remove one of the annotations that ask for this order"});
  }
}

void Stages::overrule() {
  if (sources_.empty()) return;
  for (ObjectId id = 0; id < in_.bundle.size(); ++id) reject_dependencies_on_later_waves(id);
  in_.draft.withdraw_preferences([this](ObjectId waiter, ObjectId needed) {
    // A hook gets one try, so it had better find the kinds that its roles mention.
    const bool hook_needs_kind = in_.roles[waiter].hook && in_.bundle[needed].key == kinds::kCrd;
    return is_later(needed, waiter) && !hook_needs_kind;
  });
}

// By step: the first stage that waits for it.
std::vector<std::size_t> Stages::first_needed_in(const Source& source) {
  std::vector<std::size_t> first(in_.draft.graph().steps().size(), kNoStage);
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
      for (const Edge& edge : in_.draft.graph().steps()[step].edges) open.push_back(edge.needs);
    }
  }
  return first;
}

StepId Stages::end_of(const ObjectIds& stage, bool moved_up, std::optional<StepId> previous) {
  if (stage.size() == 1 && !moved_up) return done(stage.front());
  const Role& role = in_.roles[stage.front()];
  in_.draft.begin_rule(stage_rule(role));
  const StepId end = in_.draft.barrier(stage_name(role));
  if (previous) in_.draft.connect(end, *previous, "it comes first");
  for (const ObjectId id : stage) in_.draft.connect(end, done(id), "it is one of them");
  return end;
}

void Stages::connect(Source& source) {
  const std::vector<std::size_t> first = first_needed_in(source);
  const auto role_of_stage = [&](std::size_t stage) -> const Role& {
    return in_.roles[source.stages[stage].front()];
  };
  const auto follow = [&](ObjectId id, std::optional<StepId> step, const Role& role) {
    in_.draft.begin_rule(stage_rule(role));
    if (step) in_.draft.connect(in_.draft.applied(id), *step, "it comes before " + stage_name(role));
  };
  std::vector<std::optional<StepId>> starts;
  std::optional<StepId> latest;
  std::optional<StepId> pre_hooks_end;
  std::optional<StepId> waves_end;
  for (std::size_t stage = 0; stage < source.stages.size(); ++stage) {
    const Role& role = role_of_stage(stage);
    // Post hooks follow the waves by edges of their own.
    if (role.phase == Phase::After && (stage == 0 || role_of_stage(stage - 1).phase != Phase::After)) {
      waves_end = std::exchange(latest, pre_hooks_end);
    }
    starts.push_back(latest);
    bool moved_up = false;
    for (const ObjectId id : source.stages[stage]) {
      const std::size_t own = first[in_.draft.applied(id)];
      follow(id, starts[own], role_of_stage(own));
      if (own != stage) in_.diagnostics.push_back(moved_up_note(in_.bundle[id], role_of_stage(own)));
      moved_up = moved_up || own != stage;
      if (role_of_stage(own).phase != Phase::After) continue;
      if (in_.roles[id].is_helm_hook()) {
        source.post_hooks.push_back(id);
      } else {
        follow(id, waves_end, role);
      }
    }
    if (stage + 1 == source.stages.size()) break;
    latest = end_of(source.stages[stage], moved_up, latest);
    if (role.phase == Phase::Before) pre_hooks_end = latest;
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
  in_.draft.begin_rule("hook");
  for (const Source& source : sources_) {
    if (source.post_hooks.empty()) continue;
    const StepSet after_hooks = in_.draft.waiters_of(in_.draft.steps(source.post_hooks, Milestone::Applied));
    const StepId in_place = in_.draft.barrier("what precedes the post hooks");
    for (const ObjectIds& stage : source.stages) {
      for (const ObjectId id : stage) {
        if (in_.roles[id].phase != Phase::During) continue;
        const StepId step = in_.surroundings.waits ? done(id) : in_.draft.applied(id);
        if (!has_step(after_hooks, step)) in_.draft.connect(in_place, step, "it is one of them");
      }
    }
    for (const ObjectId id : source.post_hooks) {
      in_.draft.connect_yielding(in_.draft.applied(id), in_place,
                                 "it is a post hook; it goes early if only a Secret or a CA is lacking");
    }
  }
}

}  // namespace keelson::graph
