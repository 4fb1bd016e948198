#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "graph/component_needs.hpp"
#include "manifest/object.hpp"
#include "safety/contents.hpp"
#include "safety/gate.hpp"

// What a removal must leave in place. All pure.
namespace keelson::safety {

struct RemovalRequest {
  Act act = Act::Uninstall;
  Permissions permissions;
  std::set<ObjectKey> keys;
  std::set<ObjectKey> retired;  // Those that had left the bundle: their claims stay even at an uninstall.
  std::set<ObjectKey> staying;  // The rest of the app.
  std::map<ObjectKey, Object>
      manifests;  // Where known, for their marks and their sources. Metadata is enough.
  std::map<ObjectKey, ownership::Origin> origins;  // Where the record says.

  // The bundle's workloads. In a preview they stand in for the live ones, which they have yet to change.
  Objects workloads;
  bool is_preview = false;

  graph::ComponentNeeds needs;
  std::set<ObjectKey> of_leaving_components;

  // If set, a second removal follows the post-delete hooks. It takes these, with all CRDs and namespaces.
  std::optional<std::set<ObjectKey>> postponed;
  std::set<ObjectKey> spared;  // A preview that the run is held to has shown these as kept.
};

// Why a CRD or namespace with these contents must stay; none if it need not.
std::optional<Objection> objection_to_contents(const ObjectKey& container, const ContentCount& contents,
                                               const Permissions& permissions);

// What a scan of the cluster found.
struct ScanResult {
  struct Definition {
    Json crd;
    std::optional<Uids> roots;  // Of the CRD itself: it may be another's, and go with an object of ours.
    ContentCount instances;
  };
  std::vector<Definition> crds;
  std::map<std::string, ContentCount> namespaces;
  std::vector<Dependent> dependents;  // In namespaces that stay, or of no namespace.
  std::vector<User> users;
  std::set<std::string> namespaces_with_claims;  // That no owner takes along, and that are not the removal's.
};

// Adds to `kept` whatever others' data, or something else that stays, depends on.
void keep_what_is_needed(const Objects& live, const ScanResult& scanned, const RemovalRequest& request,
                         std::map<ObjectKey, Objection>& kept);

// What else is lost with each object that goes, by its UID: the data of its dependents and contents.
std::map<std::string, std::string> losses_along(const ScanResult& scanned,
                                                const std::set<std::string>& going);

}  // namespace keelson::safety
