#pragma once

#include <string>
#include <vector>

#include "graph/admission.hpp"
#include "graph/install.hpp"
#include "graph/rbac.hpp"
#include "schema/built_in.hpp"
#include "schema/prepare.hpp"

namespace keelson::check {

using graph::ObjectId;
using graph::ObjectIds;

// The fresh cluster that a bundle is judged on.
struct Assumptions {
  schema::KubeVersion version = schema::newest_known_version();
  std::string ns;                   // Of objects that name none. Empty leaves that to whoever installs.
  Objects prerequisites;            // Installed beforehand.
  std::vector<std::string> groups;  // API groups that are served, by definitions that are not at hand.
  graph::ComponentNeeds needs;

  std::string default_ns() const { return ns.empty() ? "default" : ns; }
};

// A bundle, as it would be installed on such a cluster.
struct Subject {
  Subject(Objects objects, Assumptions assumed);
  Subject(const Subject&) = delete;
  Subject& operator=(const Subject&) = delete;

  // The CRD of a kind, from the bundle or a prerequisite; null if neither has it.
  const Json* definition_of(const GroupKind& kind) const;

  const Assumptions assumptions;  // Without the prerequisites, which are in `given`.
  const schema::Prepared given;
  const graph::Bundle prerequisites;
  const schema::Prepared prepared;
  const graph::Bundle bundle;
  const graph::Rbac rbac;
  const graph::AdmissionRequests requests;
  const graph::InstallGraph install;
};

graph::InferenceInputs inference_inputs(const Subject& subject);

// Where a field is written; where the object is, if its text was not kept.
std::vector<Location> locate(const Object& object, const std::vector<std::string>& paths);

// "Deployment shop/web, Secret shop/tls and 4 more"
std::string some_objects(const graph::Bundle& bundle, const ObjectIds& ids);

}  // namespace keelson::check
