#include "check/subject.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/text.hpp"
#include "graph/missing_kinds.hpp"
#include "graph/providers.hpp"
#include "manifest/yaml/parser.hpp"

namespace keelson::check {
namespace {

// "istio.io" stands for networking.istio.io, but "cert-manager.io" not for trust.cert-manager.io.
bool group_covers(const std::string& declared, const std::string& group) {
  if (declared == group) return true;
  const auto project = graph::project_providing(declared);
  return project && group.ends_with("." + declared) && graph::project_providing(group) == project;
}

// The kinds that prerequisites supply without a CRD, as Gatekeeper does for a ConstraintTemplate.
std::vector<graph::AwaitedKind> supplied_at_run_time(const Subject& subject, Objects& joined) {
  const Catalog& catalog = subject.prepared.catalog;
  for (const auto& [kind, instances] : subject.bundle.by_kind()) {
    if (catalog.find(kind) == nullptr) joined.push_back(subject.bundle[instances.front()]);
  }
  if (joined.empty() || subject.given.objects.empty()) return {};
  std::ranges::copy_if(subject.given.objects, std::back_inserter(joined),
                       [](const Object& object) { return object.key != kinds::kCrd; });
  const graph::Bundle bundle{joined};
  return graph::find_unserved_kinds(bundle, graph::Rbac{bundle}, {.catalog = catalog}).awaited;
}

Assumptions without_prerequisites(const Assumptions& assumed) {
  return {.version = assumed.version, .ns = assumed.ns, .groups = assumed.groups};
}

}  // namespace

graph::InferenceInputs inference_inputs(const Subject& subject) {
  graph::InferenceInputs inputs{.catalog = subject.prepared.catalog, .takes_prerequisites = true};
  inputs.needs = subject.assumptions.needs;
  for (const ObjectId id : subject.prerequisites.of_kind(kinds::kNamespace)) {
    inputs.namespaces.push_back(subject.prerequisites[id]);
  }
  for (const auto& entry : subject.bundle.by_kind()) {
    const std::string& group = entry.first.group;
    const auto covers = [&](const std::string& declared) { return group_covers(declared, group); };
    if (std::ranges::any_of(subject.assumptions.groups, covers)) inputs.catalog.mark_unknown(group);
  }
  Objects joined;
  for (const graph::AwaitedKind& awaited : supplied_at_run_time(subject, joined)) {
    inputs.catalog.add({awaited.kind.group, joined[awaited.instances.front()].version, awaited.kind.kind});
  }
  return inputs;
}

Subject::Subject(Objects objects, Assumptions assumed)
    : assumptions{without_prerequisites(assumed)},
      given{schema::prepare(std::move(assumed.prerequisites), schema::built_in_catalog(assumptions.version),
                            assumptions.default_ns())},
      prerequisites{given.objects},
      prepared{schema::prepare(std::move(objects), given.catalog, assumptions.default_ns(),
                               [this](const Resource& resource) {
                                 const auto crd = prerequisites.crd_of(resource.group_kind());
                                 return crd ? prerequisites[*crd].body : Json();
                               })},
      bundle{prepared.objects},
      rbac{bundle},
      requests{bundle, prepared.catalog, {}},
      install{graph::infer_install(prepared.objects, inference_inputs(*this))} {}

const Json* Subject::definition_of(const GroupKind& kind) const {
  if (const auto own = bundle.crd_of(kind)) return &bundle[*own].body;
  const auto other = prerequisites.crd_of(kind);
  return other ? &prerequisites[*other].body : nullptr;
}

std::vector<Location> locate(const Object& object, const std::vector<std::string>& paths) {
  std::vector<Location> places(paths.size(), object.where);
  const SourceText* written = object.written.get();
  if (written == nullptr || written->is_list || object.where.line < written->line) return places;
  const std::vector<int> lines = lines_of({written->text, written->line}, paths);
  for (std::size_t i = 0; i < lines.size(); ++i) places[i].line = lines[i];
  return places;
}

std::string some_objects(const graph::Bundle& bundle, const ObjectIds& ids) {
  std::vector<std::string> names;
  names.reserve(ids.size());
  for (const ObjectId id : ids) names.push_back(to_string(bundle[id].key));
  return some_of(names);
}

}  // namespace keelson::check
