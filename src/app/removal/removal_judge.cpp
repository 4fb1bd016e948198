#include "app/removal/removal_judge.hpp"

#include "cluster/get_many.hpp"
#include "cluster/resources.hpp"

namespace keelson::app {

// An app that has been deleted leaves its marks on what it had to keep; those marks do not count.
std::vector<ownership::AppId> RemovalJudge::installed_owners(const Json& live) {
  std::vector<ownership::AppId> apps;
  for (const ownership::AppId& other : ownership::other_apps(live, request_.permissions.app)) {
    if (!is_installed_.contains(other)) {
      const cluster::Target record{cluster::resources::kSecrets, other.ns, other.record_name()};
      is_installed_.emplace(other, !cluster::look_at(api_, record, cluster::Detail::Metadata).is_absent());
    }
    if (is_installed_.at(other)) apps.push_back(other);
  }
  return apps;
}

safety::Verdict RemovalJudge::judge(const Json& live, safety::Reach reach, bool goes_with_retired) {
  const ObjectKey key = key_of(live);
  const auto manifest = request_.manifests.find(key);
  const auto origin = request_.origins.find(key);
  safety::Verdict verdict = safety::decide(
      request_.act,
      {.key = key,
       .live = live,
       .other_apps =
           reach == safety::Reach::Content ? std::vector<ownership::AppId>{} : installed_owners(live),
       .manifest = manifest != request_.manifests.end() ? &manifest->second.body : nullptr,
       .retired = goes_with_retired || request_.retired.contains(key),
       .origin = origin != request_.origins.end() ? origin->second : ownership::Origin::Created,
       .reach = reach,
       .component_leaves = request_.of_leaving_components.contains(key)},
      request_.permissions);
  if (verdict && request_.spared.contains(key))
    return safety::Objection{key, "the plan for this run keeps it"};
  return verdict;
}

}  // namespace keelson::app
