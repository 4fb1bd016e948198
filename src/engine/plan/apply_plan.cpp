#include "engine/plan/apply_plan.hpp"

#include "base/encoding.hpp"

namespace keelson::engine {

bool ApplyPlan::writes() const { return std::ranges::any_of(object_plans, &ObjectPlan::writes); }

Objects bundle_of(const ApplyPlan& plan) {
  Objects bundle = plan.objects;
  bundle.insert(bundle.end(), plan.not_due.begin(), plan.not_due.end());
  return bundle;
}

std::set<ObjectKey> keys_to_write(const ApplyPlan& plan) {
  std::set<ObjectKey> keys;
  for (graph::ObjectId id = 0; id < plan.objects.size(); ++id) {
    if (plan.object_plans[id].writes()) keys.insert(plan.objects[id].key);
  }
  return keys;
}

std::string hash_of(const Json& manifest) { return short_digest(to_canonical_json(manifest)); }

graph::StepId add_migration(graph::Graph& graph, graph::ObjectId crd) {
  const graph::StepId migrated = graph.step(crd, graph::Milestone::Migrated);
  for (const auto first : {graph::Milestone::Ready, graph::Milestone::Answering}) {
    if (const auto earlier = graph.find(crd, first))
      graph.add_edge(migrated, {*earlier, "lifecycle", "it comes first"});
  }
  return migrated;
}

}  // namespace keelson::engine
