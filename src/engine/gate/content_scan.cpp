#include "engine/gate/content_scan.hpp"

#include <array>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/conditions.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "safety/retention.hpp"

namespace keelson::engine {
namespace {

// Owners may form a cycle.
constexpr int kLongestChain = 16;
constexpr Duration kLongestServerLag = 10s;

bool is_event(const Resource& resource) {
  return resource.kind == "Event" && is_built_in_group(resource.group);
}

bool holds_data(const ObjectKey& key) {
  return is_storage(key) || key == kinds::kSecret || key == kinds::kConfigMap || key == kinds::kNamespace;
}

// Controllers make these by the thousand from templates, whose annotations they copy.
bool is_made_from_template(const Json& object) {
  const ObjectKey key = key_of(object);
  return !items_at(object, "metadata.ownerReferences").empty() &&
         (runs_to_completion(key) || key == kinds::kReplicaSet ||
          key == KnownKind{"apps", "ControllerRevision"} ||
          key == KnownKind{"discovery.k8s.io", "EndpointSlice"});
}

bool is_controlled_by_workload(const Json& object) {
  return std::ranges::any_of(items_at(object, "metadata.ownerReferences"), [](const Json& owner) {
    return is_workload({std::string{group_of(text_at(owner, "apiVersion"))}, string_at(owner, "kind")});
  });
}

// A server that lags behind its peers answers 404 for a kind that has instances.
bool is_still_defined(cluster::Api& api, const Resource& resource) {
  const auto crd = api.find({cluster::resources::kCrds, "", resource.plural + "." + resource.group},
                            cluster::Detail::Metadata);
  return !crd || (!crd->is_null() && !is_terminating(*crd));
}

}  // namespace

// An owner that is gone keeps nothing alive; one that cannot be looked at might.
std::optional<safety::Uids> ContentScan::roots_through(const Json& reference, const std::string& ns,
                                                       int depth) {
  const std::string uid = string_at(reference, "uid");
  if (deletions_.uids.contains(uid)) return safety::Uids{uid};
  if (const auto known = owners_.find(uid); known != owners_.end()) return known->second;
  const Resource* resource = catalog_.find(
      GroupKind{std::string{group_of(text_at(reference, "apiVersion"))}, string_at(reference, "kind")});
  if (resource == nullptr || depth >= kLongestChain) return std::nullopt;
  const auto owner = api_.find({*resource, ns, string_at(reference, "name")}, cluster::Detail::Metadata);
  if (!owner) return std::nullopt;
  return owners_[uid] = uid_of(*owner) == uid ? roots_of(*owner, depth + 1) : safety::Uids{};
}

std::optional<safety::Uids> ContentScan::roots_through_owners(const Json& object, int depth) {
  const JsonArray& references = items_at(object, "metadata.ownerReferences");
  if (references.empty()) return std::nullopt;
  safety::Uids roots;
  for (const Json& reference : references) {
    auto further = roots_through(reference, key_of(object).ns, depth);
    if (!further) return std::nullopt;
    roots.merge(*further);
  }
  return roots;
}

std::vector<safety::User> ContentScan::owners_as_users(const Json& object) {
  const ObjectKey key = key_of(object);
  std::vector<safety::User> users;
  if (!safety::can_be_used(key)) return users;
  for (const Json& reference : items_at(object, "metadata.ownerReferences")) {
    const ObjectKey owner{std::string{group_of(text_at(reference, "apiVersion"))},
                          string_at(reference, "kind"), key.ns, string_at(reference, "name")};
    users.push_back({owner, roots_through(reference, key.ns, 0), {key}, true});
  }
  return users;
}

void ContentScan::spare(const std::string& uid) {
  deletions_.uids.erase(uid);
  owners_.clear();
}

std::optional<safety::Uids> ContentScan::roots_of(const Json& object, int depth) {
  const ObjectKey key = key_of(object);
  if (const std::string uid{uid_of(object)}; deletions_.uids.contains(uid)) return safety::Uids{uid};
  if (auto roots = roots_through_owners(object, depth)) return roots;
  if (const auto crd = deletions_.forced_kinds.find(key.group_kind()); crd != deletions_.forced_kinds.end()) {
    return safety::Uids{crd->second};
  }
  if (const auto ns = deletions_.forced_namespaces.find(key.ns); ns != deletions_.forced_namespaces.end()) {
    return safety::Uids{ns->second};
  }
  return std::nullopt;
}

void ContentScan::count(const Json& object, safety::ContentCount& contents) {
  auto roots = roots_of(object);
  const bool is_listed = deletions_.uids.contains(std::string{uid_of(object)});
  const bool is_owned = roots && !is_listed && roots_through_owners(object, 0);
  if (key_of(object) == kinds::kClaim && !is_listed && !is_owned)
    namespaces_with_claims_.insert(key_of(object).ns);
  if (!roots) return contents.add_staying(object);
  safety::Dependent dependent{object, std::move(*roots)};
  // The collector takes an object whose owners are gone already, whatever is decided here.
  if (judge_ && !is_listed && !dependent.roots.empty() && !is_made_from_template(object) &&
      !is_terminating(object))
    dependent.verdict =
        judge_(object, is_owned ? safety::Reach::Dependent : safety::Reach::Content, dependent.roots);
  erase_at(dependent.object, "metadata.managedFields");
  erase_at(dependent.object, "metadata.annotations");
  contents.going.push_back(std::move(dependent));
}

void ContentScan::visit(const Resource& resource, const std::string& ns, safety::ContentCount& contents,
                        const std::function<void(const Json&)>& take) {
  const auto take_all = [&](cluster::Page& page) {
    for (const Json& object : page.items) take(object);
    return true;
  };
  const Instant caught_up = api_.loop().now() + kLongestServerLag;
  for (Backoff backoff{api_.loop(), 100ms, 1s};; backoff.pause()) {
    const auto listed = api_.each_page({resource, ns, "", "", cluster::Detail::Metadata}, take_all);
    if (listed) return;
    if (cluster::is_absence(listed.error())) {
      if (!is_still_defined(api_, resource)) return;
      if (api_.loop().now() < caught_up) continue;
    }
    contents.unreadable = format("{} cannot be listed: {}", resource.plural, listed.error().message);
    return;
  }
}

safety::ContentCount ContentScan::instances_of(const Json& crd,
                                               std::map<std::string, safety::ContentCount>* namespaces) {
  safety::ContentCount contents;
  // A CRD that lost a clash of names was never served, and its kind is another's.
  if (!has_condition(crd, "Established")) return contents;
  Catalog defined;
  defined.define(crd);
  const Resource* resource = defined.find(kind_defined_by(crd));
  if (resource == nullptr) return {.unreadable = "it serves no version in which to list its instances"};
  visit(*resource, "", contents, [&](const Json& object) {
    count(object, contents);
    if (namespaces == nullptr) return;
    const auto app_namespace = namespaces->find(string_at(object, "metadata.namespace"));
    if (app_namespace != namespaces->end()) count(object, app_namespace->second);
  });
  if (contents.unreadable && namespaces != nullptr && resource->namespaced) {
    for (auto& [name, held] : *namespaces) held.unreadable = contents.unreadable;
  }
  return contents;
}

void ContentScan::add_contents(const std::string& ns, const std::set<GroupKind>& counted,
                               safety::ContentCount& contents) {
  std::vector<Resource> resources = catalog_.preferred();
  const auto& unknown = catalog_.unknown_groups();
  std::erase_if(resources, [&](const Resource& resource) {
    return !resource.namespaced || !resource.listable || is_event(resource) ||
           counted.contains(resource.group_kind()) || unknown.contains(resource.group);
  });
  for (const std::string& group : unknown) {
    const auto serves_it = [&](const ObjectKey& key) {
      return key == kinds::kApiService && key.name.substr(key.name.find('.') + 1) == group;
    };
    if (std::ranges::none_of(deletions_.keys, serves_it))
      contents.unreadable = format("the API {} is down", group);
  }
  for_each_index(api_.loop(), resources.size(), [&](std::size_t i) {
    visit(resources[i], ns, contents, [&](const Json& object) {
      if (!safety::counts_as_data(object, deletions_)) return;
      if (safety::may_be_serving_certificate(object) && !roots_of(object)) {
        const auto secret = api_.find(cluster::target_of(resources[i], key_of(object)));
        if (secret && safety::serves_only_what_goes(*secret, deletions_)) return;
      }
      count(object, contents);
    });
  });
}

ContentScan::InstancePlaces ContentScan::locate_instances() {
  constexpr std::size_t kOnePage = 500;
  std::vector<Resource> resources = catalog_.preferred();
  std::erase_if(resources, [&](const Resource& resource) {
    return is_built_in_group(resource.group) || !resource.namespaced || !resource.listable ||
           catalog_.unknown_groups().contains(resource.group);
  });
  InstancePlaces places;
  for_each_index(api_.loop(), resources.size(), [&](std::size_t i) {
    const auto page = api_.page({.resource = resources[i], .detail = cluster::Detail::Metadata}, kOnePage);
    if (!page || !page->next.empty()) return;
    std::set<std::string>& namespaces = places[resources[i].group_kind()];
    for (const Json& item : page->items) namespaces.insert(key_of(item).ns);
  });
  return places;
}

safety::ContentCount ContentScan::dependents_in(const std::string& ns, bool all_kinds,
                                                const InstancePlaces& places) {
  std::vector<Resource> resources = catalog_.preferred();
  std::erase_if(resources, [&](const Resource& resource) {
    const auto namespaces = places.find(resource.group_kind());
    if (!ns.empty() && namespaces != places.end() && !namespaces->second.contains(ns)) return true;
    const ObjectKey kind{resource.group, resource.kind};
    return !resource.listable || (!ns.empty() && !resource.namespaced) || is_event(resource) ||
           kind == kinds::kPod || catalog_.unknown_groups().contains(resource.group) ||
           !(all_kinds || holds_data(kind));
  });
  safety::ContentCount dependents, of_other_kinds;
  for_each_index(api_.loop(), resources.size(), [&](std::size_t i) {
    visit(resources[i], ns, resources[i] == cluster::resources::kClaims ? dependents : of_other_kinds,
          [&](const Json& object) {
            const bool is_owned = !items_at(object, "metadata.ownerReferences").empty();
            if ((is_owned && !is_made_from_template(object)) || key_of(object) == kinds::kClaim)
              count(object, dependents);
          });
  });
  return dependents;
}

cluster::Reply<> ContentScan::each_workload(const std::string& ns,
                                            const std::function<void(const Object&)>& visit) {
  std::vector<Resource> resources = catalog_.preferred();
  std::erase_if(resources, [](const Resource& resource) {
    return !is_workload({resource.group, resource.kind});
  });
  cluster::Reply<> result;
  for_each_index(api_.loop(), resources.size(), [&](std::size_t i) {
    const auto listed = api_.each_page({resources[i], ns}, [&](cluster::Page& page) {
      for (Json& item : page.items) {
        if (!is_terminating(item) && !is_controlled_by_workload(item)) visit(make_object(std::move(item)));
      }
      return true;
    });
    if (!listed && (result || result.error().fault == cluster::Fault::Forbidden)) result = listed;
  });
  return result;
}

safety::ContentCount judge_dependents(cluster::Api& api, const Catalog& catalog, safety::Act act,
                                      safety::Uids owners, const std::string& ns, bool all_kinds,
                                      const safety::Permissions& permissions) {
  const auto judge = [&](const Json& object, safety::Reach reach, const safety::Uids&) {
    return safety::decide(act,
                          {.key = key_of(object),
                           .live = object,
                           .other_apps = ownership::other_apps(object, permissions.app),
                           .reach = reach},
                          permissions);
  };
  return ContentScan{api, catalog, {.uids = std::move(owners)}, judge}.dependents_in(ns, all_kinds);
}

safety::Verdict decide_with_dependents(cluster::Api& api, const Catalog& catalog, safety::Act act,
                                       const safety::Evidence& evidence,
                                       const safety::Permissions& permissions) {
  safety::Verdict verdict = safety::decide(act, evidence, permissions);
  const ObjectKey& key = evidence.key;
  // A StatefulSet that is replaced leaves all that it owns behind.
  if (!verdict || key == kinds::kStatefulSet || (is_built_in_group(key.group) && !is_workload(key)))
    return verdict;
  const auto dependents = judge_dependents(api, catalog, act, {verdict->uid}, key.ns, false, permissions);
  safety::Objection objection{.key = key,
                              .effect = act == safety::Act::CleanUpHook ? safety::Objection::Effect::Keep
                                                                        : safety::Objection::Effect::Refuse,
                              .help = "first take the ownerReference off that object"};
  for (const safety::Dependent& dependent : dependents.going) {
    const safety::Objection* other = dependent.objection();
    if (other != nullptr) objection.reason = safety::on_behalf_of(key, *other, "would take along").reason;
  }
  if (dependents.unreadable && !is_workload(key) && !permissions.delete_claims) {
    objection.reason = "it may own a claim, and " + *dependents.unreadable;
    objection.help = "get the right to list claims, or pass --delete-claims";
  }
  if (!objection.reason.empty()) return objection;
  const auto along = safety::losses_along({.dependents = dependents.going}, {verdict->uid});
  if (!along.empty()) verdict->loses = along.begin()->second;
  return verdict;
}

}  // namespace keelson::engine
