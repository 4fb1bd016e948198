#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/api.hpp"
#include "safety/contents.hpp"

namespace keelson::engine {

// After this, what was seen of other objects is looked at again before anything is destroyed.
inline constexpr Duration kEvidenceLasts = 500ms;

// Looks at what a deletion would take along, and at who still needs what it deletes.
class ContentScan {
 public:
  // The gate's verdict on taking an object along with these roots.
  using Judge =
      std::function<safety::Verdict(const Json& object, safety::Reach reach, const safety::Uids& roots)>;

  ContentScan(cluster::Api& api, Catalog catalog, safety::DeletionSet deletions, Judge judge = {})
      : api_(api), catalog_(std::move(catalog)), deletions_(std::move(deletions)), judge_(std::move(judge)) {}

  // None if the object is not going.
  std::optional<safety::Uids> roots_of(const Json& object, int depth = 0);

  // The owners of an object that a workload can name. One that stays needs it as a workload would.
  std::vector<safety::User> owners_as_users(const Json& object);

  // The object stays after all.
  void spare(const std::string& uid);

  // Also adds each instance to the count of its namespace, if that is among `namespaces`.
  safety::ContentCount instances_of(const Json& crd,
                                    std::map<std::string, safety::ContentCount>* namespaces = nullptr);

  // Adds the namespace's data, but for the kinds that are `counted` already.
  void add_contents(const std::string& ns, const std::set<GroupKind>& counted,
                    safety::ContentCount& contents);

  // The namespaces that have instances, for each custom kind whose instances one page can list. With it, many
  // namespaces need not each be asked for every kind.
  using InstancePlaces = std::map<GroupKind, std::set<std::string>>;
  InstancePlaces locate_instances();

  // What garbage collection would take, of the kinds that hold data or, with `all_kinds`, of any. The empty
  // namespace means the whole cluster. `unreadable` speaks only of claims.
  safety::ContentCount dependents_in(const std::string& ns, bool all_kinds,
                                     const InstancePlaces& places = {});

  // Whether a claim that is not going has been seen there.
  const std::set<std::string>& namespaces_with_claims() const { return namespaces_with_claims_; }

  // Visits the workloads of a namespace that no built-in workload controls.
  cluster::Reply<> each_workload(const std::string& ns, const std::function<void(const Object&)>& visit);

 private:
  void visit(const Resource& resource, const std::string& ns, safety::ContentCount& contents,
             const std::function<void(const Json&)>& take);
  void count(const Json& object, safety::ContentCount& contents);
  std::optional<safety::Uids> roots_through(const Json& reference, const std::string& ns, int depth);
  std::optional<safety::Uids> roots_through_owners(const Json& object, int depth);

  cluster::Api& api_;
  Catalog catalog_;
  safety::DeletionSet deletions_;
  Judge judge_;
  std::map<std::string, std::optional<safety::Uids>> owners_;
  std::set<std::string> namespaces_with_claims_;
};

// What garbage collection would take with these objects, each with the gate's verdict. The rest is as in
// ContentScan::dependents_in().
safety::ContentCount judge_dependents(cluster::Api& api, const Catalog& catalog, safety::Act act,
                                      safety::Uids owners, const std::string& ns, bool all_kinds,
                                      const safety::Permissions& permissions);

// The gate's verdict on deleting one object, and on what garbage collection would take with it.
safety::Verdict decide_with_dependents(cluster::Api& api, const Catalog& catalog, safety::Act act,
                                       const safety::Evidence& evidence,
                                       const safety::Permissions& permissions);

}  // namespace keelson::engine
