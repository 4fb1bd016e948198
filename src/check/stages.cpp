#include "check/stages.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "check/waits.hpp"
#include "graph/references.hpp"
#include "graph/topological.hpp"
#include "manifest/namespaces.hpp"

namespace keelson::check {
namespace {

using graph::Milestone;
using graph::StepId;

struct StageLink {
  StepId needs = 0;
  bool is_break = false;  // The waiter belongs in a later stage, not just further down.
};

// The install graph, with the breaks that kubectl needs.
class StageGraph {
 public:
  explicit StageGraph(const Subject& subject) : subject_{subject}, links_(steps().size()) {
    for (StepId id = 0; id < steps().size(); ++id) {
      const graph::Step& step = steps()[id];
      if (is_order_only(step)) {
        links_[id].push_back({applied(*step.object)});
        continue;
      }
      for (const graph::Edge& edge : step.edges) links_[id].push_back({edge.needs});
      if (takes_waiting(step)) links_[id].push_back({applied(*step.object), true});
    }
  }

  const std::vector<graph::Step>& steps() const { return subject_.install.graph.steps(); }
  const std::vector<StageLink>& links(StepId id) const { return links_[id]; }
  StepId applied(ObjectId id) const { return *subject_.install.graph.find(id, Milestone::Applied); }

  bool takes_waiting(const graph::Step& step) const {
    return step.milestone == Milestone::Ready
               ? wait_for_ready(subject_.bundle[*step.object]).has_value()
               : step.milestone == Milestone::Answering && !is_order_only(step);
  }

  // Leaves out those that `earlier` itself waits for.
  void put_after(const ObjectIds& later, ObjectId earlier) {
    std::vector<bool> is_needed(links_.size());
    for (std::vector<StepId> open{applied(earlier)}; !open.empty();) {
      const StepId step = open.back();
      open.pop_back();
      if (is_needed[step]) continue;
      is_needed[step] = true;
      for (const StageLink& link : links_[step]) open.push_back(link.needs);
    }
    for (const ObjectId id : later) {
      if (!is_needed[applied(id)]) links_[applied(id)].push_back({applied(earlier), true});
    }
  }

  // Each step after all that it needs, and otherwise as the author had them.
  std::vector<StepId> in_order() const {
    std::vector<std::vector<StepId>> needs(links_.size());
    for (StepId id = 0; id < links_.size(); ++id) {
      for (const StageLink& link : links_[id]) needs[id].push_back(link.needs);
    }
    return graph::topological_order(needs, [this](StepId id) { return rank(id); });
  }

 private:
  // A CRD is in discovery long before a Pod further down the file starts. A validating policy changes
  // nothing.
  bool is_order_only(const graph::Step& step) const {
    return step.milestone == Milestone::Discoverable ||
           (step.milestone == Milestone::Answering &&
            subject_.bundle[*step.object].key.kind == "ValidatingAdmissionPolicyBinding");
  }

  // An aggregated role that is deleted after its feeders can be brought back by its controller.
  std::pair<int, ObjectId> rank(StepId id) const {
    const graph::Step& step = steps()[id];
    if (step.milestone != Milestone::Applied) return {0, 0};
    const Object& object = subject_.bundle[*step.object];
    if (object.key == kinds::kNamespace) return {1, *step.object};
    if (object.key == kinds::kCrd) return {2, *step.object};
    return {at(object.body, "aggregationRule").is_null() ? 4 : 3, *step.object};
  }

  const Subject& subject_;
  std::vector<std::vector<StageLink>> links_;
};

bool may_release(const Subject& subject, const Object& workload, const Resource& resource) {
  if (workload.key == kinds::kJob) return false;
  return std::ranges::any_of(std::vector<std::string_view>{"update", "patch"}, [&](std::string_view verb) {
    return subject.rbac.may(
        workload, {.verb = verb, .group = resource.group, .resource = resource.plural, .anywhere = true});
  });
}

// kubectl deletes a whole file before it waits, so whatever finalizes or converts an instance comes earlier.
void keep_operators_earlier(const Subject& subject, StageGraph& order) {
  const graph::Bundle& bundle = subject.bundle;
  std::map<std::string, ObjectIds> naming;  // By API group.
  for (const ObjectId id : bundle.workloads()) {
    for (const graph::SubjectRules* grant : subject.rbac.rules_of(bundle[id])) {
      for (const std::string& group : grant->groups) naming[group].push_back(id);
    }
  }
  for (const auto& [kind, instances] : bundle.by_kind()) {
    const auto crd = bundle.crd_of(kind);
    const Resource* resource = subject.prepared.catalog.find(kind);
    if (!crd || resource == nullptr) continue;
    const auto service = graph::conversion_service(bundle[*crd].body);
    ObjectIds operators = service ? bundle.workloads_behind(*service) : ObjectIds{};
    std::ranges::copy_if(naming[resource->group], std::back_inserter(operators),
                         [&](ObjectId id) { return may_release(subject, bundle[id], *resource); });
    graph::sort_unique(operators);
    for (const ObjectId id : operators) order.put_after(instances, id);
  }
}

void add_breaks(const Subject& subject, StageGraph& order) {
  const graph::Bundle& bundle = subject.bundle;
  for (const graph::AwaitedKind& awaited : subject.install.awaited_kinds) {
    for (const ObjectId producer : awaited.producers) order.put_after(awaited.instances, producer);
  }
  for (const ObjectId pod : bundle.of_kind(kinds::kPod)) {
    if (const auto ns = namespace_that_makes_account(bundle, bundle[pod])) order.put_after({pod}, *ns);
  }
  keep_operators_earlier(subject, order);
}

// What the stage's objects wait for, less what an earlier stage has waited for.
void collect_waits(const StageGraph& order, std::vector<bool>& is_seen, Stage& stage) {
  std::vector<StepId> open;
  for (const ObjectId id : stage.objects) {
    for (const StageLink& link : order.links(order.applied(id))) open.push_back(link.needs);
  }
  while (!open.empty()) {
    const StepId id = open.back();
    const graph::Step& step = order.steps()[id];
    open.pop_back();
    if (step.milestone == Milestone::Applied || is_seen[id]) continue;
    is_seen[id] = true;
    if (order.takes_waiting(step)) {
      (step.milestone == Milestone::Ready ? stage.awaited : stage.webhooks).push_back(*step.object);
    }
    for (const StageLink& link : order.links(id)) open.push_back(link.needs);
  }
  graph::sort_unique(stage.awaited);
  graph::sort_unique(stage.webhooks);
  stage.needs_probe = !stage.webhooks.empty();
}

// The last stage whose removal `caller` would disturb, if it were left until its own stage's turn.
std::optional<std::size_t> stage_disturbed_by(const Subject& subject, ObjectId caller,
                                              const std::vector<std::size_t>& stage_of) {
  const graph::Bundle& bundle = subject.bundle;
  std::optional<std::size_t> last;
  const auto disturb = [&](std::size_t stage) {
    if (stage >= stage_of[caller]) last = std::max(last.value_or(0), stage);
  };
  const auto backend_stage = [&](const std::optional<ObjectKey>& service) {
    std::optional<std::size_t> latest;
    ObjectIds backend = service ? bundle.workloads_behind(*service) : ObjectIds{};
    if (!backend.empty()) backend.push_back(bundle.find(*service).value_or(backend.front()));
    for (const ObjectId id : backend) latest = std::max(latest.value_or(0), stage_of[id]);
    return latest;
  };
  if (bundle[caller].key == kinds::kApiService) {
    const auto backend = backend_stage(graph::called_service(at(bundle[caller].body, "spec")));
    if (backend > stage_of[caller]) disturb(*backend);
  }
  for (const graph::AdmissionCheck& check : graph::admission_checks_of(bundle[caller], bundle)) {
    const ObjectIds guarded = subject.requests.objects_seen_by(check, "DELETE");
    if (!is_webhook_configuration(bundle[caller].key)) {
      for (const ObjectId id : guarded) disturb(stage_of[id]);
    } else if (const auto backend = backend_stage(check.service); backend && !check.fails_open) {
      const auto goes_with_backend = [&](ObjectId id) { return stage_of[id] <= *backend; };
      if (*backend > stage_of[caller] || std::ranges::any_of(guarded, goes_with_backend)) disturb(*backend);
    }
  }
  return last;
}

}  // namespace

std::vector<Stage> stages_of(const Subject& subject) {
  StageGraph order{subject};
  add_breaks(subject, order);

  // Namespaces that cannot be deleted get a stage to themselves, which the uninstall leaves out.
  const auto is_immortal = [&](ObjectId id) { return is_immortal_namespace(subject.bundle[id].key); };
  const std::size_t first =
      std::ranges::any_of(subject.bundle.of_kind(kinds::kNamespace), is_immortal) ? 1 : 0;

  std::vector<Stage> stages;
  std::vector<std::size_t> earliest(order.steps().size(), first);
  std::vector<std::size_t> stage_of(subject.bundle.size());
  for (const StepId id : order.in_order()) {
    for (const StageLink& link : order.links(id)) {
      earliest[id] = std::max(earliest[id], earliest[link.needs] + (link.is_break ? 1 : 0));
    }
    const graph::Step& step = order.steps()[id];
    if (step.milestone != Milestone::Applied) continue;
    const std::size_t stage = stage_of[*step.object] = is_immortal(*step.object) ? 0 : earliest[id];
    if (stage >= stages.size()) stages.resize(stage + 1);
    stages[stage].objects.push_back(*step.object);
  }

  std::vector<bool> is_seen(order.steps().size());
  for (Stage& stage : stages) {
    if (!stage.objects.empty() && !is_immortal(stage.objects.front())) collect_waits(order, is_seen, stage);
  }
  for (const graph::AwaitedKind& awaited : subject.install.awaited_kinds) {
    for (const ObjectId id : awaited.instances)
      stages[stage_of[id]].needs_probe |= !awaited.producers.empty();
  }
  for (ObjectId id = 0; id < subject.bundle.size(); ++id) {
    if (const auto stage = stage_disturbed_by(subject, id, stage_of))
      stages[*stage].deleted_beforehand.push_back(id);
  }
  std::erase_if(stages, [](const Stage& stage) { return stage.objects.empty(); });
  return stages;
}

}  // namespace keelson::check
