#include "engine/apply/replacement.hpp"

#include "cluster/resources.hpp"
#include "engine/gate/content_scan.hpp"
#include "engine/wait/diagnosis.hpp"
#include "manifest/kinds.hpp"
#include "manifest/selector.hpp"

namespace keelson::engine {
namespace {

// The Pods of a StatefulSet that its replacement will not adopt, and whose names it will need.
cluster::Reply<std::vector<Json>> stranded_pods(cluster::Api& api, const Json& old_set,
                                                const Json& replacement) {
  auto pods = api.list(pods_of(old_set));
  if (!pods) return pods.error();
  const Selector adopts = Selector::from_spec(at(replacement, "spec.selector"));
  std::erase_if(pods->items, [&](const Json& pod) {
    const auto is_old_set = [&](const Json& owner) { return text_at(owner, "uid") == uid_of(old_set); };
    return adopts.matches(at(pod, "metadata.labels")) ||
           std::ranges::none_of(items_at(pod, "metadata.ownerReferences"), is_old_set);
  });
  return std::move(pods->items);
}

}  // namespace

safety::Verdict may_replace(cluster::Api& api, const ApplyPlan& plan, const Object& manifest,
                            const Json& live) {
  const safety::Permissions& permissions = plan.policy.permissions;
  const safety::Evidence evidence{.key = manifest.key,
                                  .live = live,
                                  .other_apps = ownership::other_apps(live, permissions.app),
                                  .manifest = &manifest.body,
                                  .origin = ownership::origin_of(live, permissions.app)};
  return decide_with_dependents(api, plan.served, safety::Act::Replace, evidence, permissions);
}

cluster::Reply<> check_replacement(cluster::Api& api, const Resource& resource, const Json& replacement) {
  // The name is checked last, so "already exists" means that all else is in order.
  const auto created = api.create(resource, replacement, {.dry_run = true});
  if (!created && created.error().fault != cluster::Fault::AlreadyExists) return created.error();
  return {};
}

cluster::Reply<Deletion> delete_for_replace(ApplyContext& apply, ObjectId id, const safety::Permit& permit,
                                            const Json& replacement, StepContext& context) {
  cluster::Api& api = apply.run.api();
  if (auto acceptable = check_replacement(api, apply.resource(id), replacement); !acceptable)
    return acceptable.error();
  const auto stranded = permit.key == kinds::kStatefulSet
                            ? stranded_pods(api, apply.state.objects[id].live.object, replacement)
                            : std::vector<Json>{};
  if (!stranded) return stranded.error();
  const auto say = [&](std::string reason) { context.waiting({std::move(reason)}); };
  const Judge judge = [&](const Json& live) { return may_replace(api, apply.plan, apply.object(id), live); };
  auto gone = delete_and_wait(apply.run, apply.tracker, apply.resource(id), permit, judge, say);
  if (!gone || gone->objection) return gone;
  const Judge judge_pod = [&](const Json& pod) {
    return safety::decide(safety::Act::Replace,
                          {.key = key_of(pod), .live = pod, .reach = safety::Reach::Dependent},
                          apply.plan.policy.permissions);
  };
  for (const Json& pod : *stranded) {
    if (auto sent = delete_if_allowed(api, cluster::resources::kPods, pod, judge_pod); !sent) return sent;
  }
  return gone;
}

}  // namespace keelson::engine
