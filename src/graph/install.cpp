#include "graph/install.hpp"

#include <utility>

#include "graph/inference.hpp"
#include "graph/missing_kinds.hpp"

namespace keelson::graph {

InstallGraph infer_install(const Objects& objects, const Surroundings& surroundings, Roles roles) {
  if (roles.empty()) roles = roles_in_place(objects);
  const Bundle bundle{objects};
  const Rights rights{bundle};
  const Traffic traffic{bundle, surroundings.catalog, surroundings.namespaces};
  UnservedKinds unserved = find_unserved_kinds(bundle, rights, surroundings);
  Inference inference{.bundle = bundle,
                      .rights = rights,
                      .traffic = traffic,
                      .roles = roles,
                      .surroundings = surroundings,
                      .awaited_kinds = unserved.awaited,
                      .diagnostics = std::move(unserved.errors)};
  order_install(inference);
  return {std::move(inference.draft).finish(), std::move(unserved.awaited), std::move(inference.webhooks),
          std::move(inference.diagnostics)};
}

}  // namespace keelson::graph
