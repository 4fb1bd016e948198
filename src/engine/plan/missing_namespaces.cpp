#include "engine/plan/missing_namespaces.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "graph/rbac.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {

Diagnostics check_namespaces(const ApplyPlan& plan, const std::set<ObjectKey>& bundle, const Catalog& catalog,
                             const LiveNamespaces& namespaces) {
  std::map<std::string, const Object*> missing;
  for (const Object& object : plan.objects) {
    if (!object.key.ns.empty() && catalog.find(object) != nullptr &&
        namespace_of(namespaces, object.key).is_absent() &&
        !bundle.contains(kinds::kNamespace.key("", object.key.ns))) {
      missing.try_emplace(object.key.ns, &object);
    }
  }
  missing.erase(plan.policy.app_namespace);
  if (missing.empty() || graph::any_workload_may_create_namespaces(plan.objects)) return {};
  Diagnostics errors;
  for (const auto& [name, first] : missing) {
    // A custom resource, such as a tenant or a profile, may ask its operator for a namespace of that name.
    const auto may_ask_for_it = [&](const Object& object) {
      return !is_built_in_group(object.key.group) && object.key.ns != name &&
             (contains(name, object.key.name) || contains(to_json(object.body), to_json(Json(name))));
    };
    if (std::ranges::any_of(plan.objects, may_ask_for_it)) continue;
    errors.push_back(Diagnostic{
        .code = "missing-namespace",
        .message = format("{} is in namespace {}, which does not exist", to_string(first->key), name),
        .where = first->where,
        .help = "add the Namespace to the bundle, or create it first"});
  }
  return errors;
}

}  // namespace keelson::engine
