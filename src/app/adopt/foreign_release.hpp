#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/api.hpp"
#include "manifest/source_info.hpp"

// Reading another tool's record of an install.
namespace keelson::app {

struct ForeignRelease {
  std::string title;  // "Helm release shop/web"
  std::set<ObjectKey> members;
  Objects manifests;  // Of those members whose manifest the tool has kept.

  Diagnostics warnings;  // Of the search for its members.

  SourceInfo source;  // Its chart, revision and values, where the tool has them.

  // Retiring it merges `before_deleting` into each of these, then deletes those that hold nothing else.
  struct RecordObject {
    cluster::Target target;
    Json before_deleting;
    bool holds_other_data = false;
  };
  std::vector<RecordObject> records;
};

struct ReleaseSearch {
  cluster::Api& api;
  const Catalog& served;
  std::string ns, name;
};

Result<ForeignRelease> find_helm_release(const ReleaseSearch& search);
Result<ForeignRelease> find_argo_application(const ReleaseSearch& search);
Result<ForeignRelease> find_kapp_app(const ReleaseSearch& search);
Result<ForeignRelease> find_apply_set(const ReleaseSearch& search);

Diagnostic no_such_release(std::string_view title, std::string help);

// Leaves the members in place.
Result<> retire(cluster::Api& api, const ForeignRelease& release);

// The fields of a live object that its installer set: the nearest thing to its manifest.
Json installed_fields(const Json& live, std::string_view manager);

}  // namespace keelson::app
