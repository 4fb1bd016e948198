#include "safety/retention.hpp"

#include <array>
#include <functional>
#include <ranges>

#include "base/text.hpp"
#include "graph/operator_of.hpp"
#include "manifest/catalog.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "schema/crd_versions.hpp"

namespace keelson::safety {
namespace {

bool takes_contents(const ObjectKey& container, const Permissions& permissions) {
  return container == kinds::kCrd ? permissions.delete_crds : permissions.delete_namespaces;
}

void for_each_dependent(const ScanResult& scanned, const std::function<void(const Dependent&)>& visit) {
  for (const auto& definition : scanned.crds) std::ranges::for_each(definition.instances.going, visit);
  for (const auto& [name, contents] : scanned.namespaces) std::ranges::for_each(contents.going, visit);
  std::ranges::for_each(scanned.dependents, visit);
}

// What a CRD holds goes by its kind, and what a namespace holds by its name. The other part is empty.
using Holder = std::pair<GroupKind, std::string>;

std::array<Holder, 2> holders_of(const ObjectKey& key) {
  return {Holder{key.group_kind(), ""}, Holder{{}, key.ns}};
}

// Keeping one thing can keep others, so the rules are applied until nothing changes.
class Retention {
 public:
  Retention(const Objects& live, const ScanResult& scanned, const RemovalRequest& request,
            std::map<ObjectKey, Objection>& kept)
      : live_(live), scanned_(scanned), request_(request), kept_(kept) {
    for (const Object& object : live) {
      by_uid_.emplace(uid_of(object.body), &object);
      keys_.insert(object.key);
    }
    for (const auto& [key, objection] : kept) note_kept(key);
    for (const ObjectKey& key : request.staying) {
      for (const Holder& holder : holders_of(key)) first_staying_in_.try_emplace(holder, key);
    }
  }

  void settle() {
    for_each_dependent(scanned_, [this](const Dependent& dependent) {
      if (const Objection* objection = dependent.objection())
        keep_roots(dependent.roots, *objection, "would take along");
    });
    for (std::size_t before = SIZE_MAX; std::exchange(before, kept_.size()) != kept_.size();) {
      for (const auto& definition : scanned_.crds) judge_definition(definition);
      keep_what_is_used();
      keep_generated_beside_claims();
      keep_owners();
      for (const auto& [name, contents] : scanned_.namespaces) judge_namespace(name, contents);
    }
  }

 private:
  void note_kept(const ObjectKey& key) {
    for (const Holder& holder : holders_of(key)) kept_in_[holder].insert(key);
  }

  void keep(Objection objection) {
    const auto [kept, is_new] = kept_.try_emplace(objection.key, objection);
    if (is_new) note_kept(objection.key);
    kept->second.is_final = kept->second.is_final || objection.is_final;
  }

  void keep_roots(const Uids& roots, const Objection& objection, std::string_view verb) {
    for (const std::string& uid : roots) {
      const ObjectKey& root = by_uid_.at(uid)->key;
      keep(root == objection.key ? objection : on_behalf_of(root, objection, verb));
    }
  }

  bool stays(const std::optional<Uids>& roots) const {
    return !roots || std::ranges::any_of(*roots, [&](const std::string& uid) {
      return kept_.contains(by_uid_.at(uid)->key);
    });
  }

  // In a preview, some of the app's objects that are in the container may not exist yet.
  std::optional<Objection> judge_container(const ObjectKey& key, const ContentCount& found,
                                           ContentCount& staying, const Holder& holder) {
    staying = found;
    for (const Dependent& dependent : found.going) {
      if (stays(dependent.roots)) staying.add_staying(dependent.object);
    }
    const std::string_view verb = key == kinds::kCrd ? "defines" : "holds";
    const std::set<ObjectKey>& held = kept_in_[holder];
    for (const ObjectKey& other : held) {
      if (const Objection& objection = kept_.at(other); objection.is_final)
        return on_behalf_of(key, objection, verb);
    }
    if (auto objection = objection_to_contents(key, staying, request_.permissions)) return objection;
    if (const auto other = first_staying_in_.find(holder); other != first_staying_in_.end())
      return Objection{key, format("it {} {}, which is still in the bundle", verb, to_string(other->second))};
    if (takes_contents(key, request_.permissions) || held.empty()) return std::nullopt;
    return Objection{key, with_flag(format("it {} {}", verb, to_string(*held.begin())), key)};
  }

  void judge_definition(const ScanResult::Definition& definition) {
    const ObjectKey key = key_of(definition.crd);
    const GroupKind kind = kind_defined_by(definition.crd);
    ContentCount instances;
    const auto objection = judge_container(key, definition.instances, instances, {kind, ""});
    // A flag that could not take the CRD leaves its instances too.
    const bool leaves_instances =
        kept_.contains(key) && request_.permissions.delete_crds && instances.staying > 0;
    if (!objection && !leaves_instances) return;
    for (const std::string& uid : objection ? definition.roots.value_or(Uids{}) : Uids{}) {
      const ObjectKey& root = by_uid_.at(uid)->key;
      keep({root,
            root == key ? objection->reason
                        : format("it owns CRD {}, which must stay: {}", key.name, objection->reason),
            Objection::Effect::Keep, objection->is_final});
    }
    const bool converts = schema::converts_by_webhook(definition.crd);
    for (const graph::ObjectId id :
         operators_.of(definition.crd, converts, instances.staying_have_finalizers)) {
      keep({live_[id].key, format("the remaining instances of {} need their operator{}", key.name,
                                  request_.permissions.delete_crds ? "" : "; --delete-crds removes both")});
    }
  }

  void judge_namespace(const std::string& name, const ContentCount& contents) {
    const ObjectKey key = kinds::kNamespace.key("", name);
    ContentCount staying;
    const auto objection = judge_container(key, contents, staying, {{}, name});
    if (!objection) return;
    if (keys_.contains(key)) keep(*objection);
    for (const Dependent& dependent : scanned_.dependents) {
      if (key_of(dependent.object) == key) keep_roots(dependent.roots, *objection, "would take along");
    }
  }

  void keep_what_is_used() {
    for (const User& user : scanned_.users) {
      if (!stays(user.roots)) continue;
      for (const ObjectKey& needed : user.needs) {
        if (keys_.contains(needed)) keep(objection_of(user, needed));
      }
    }
  }

  // A database in a volume that stays still has the password that it was first given.
  void keep_generated_beside_claims() {
    for (const Object& object : live_) {
      if (object.key != kinds::kSecret || kept_.contains(object.key) ||
          !is_made_only_by_install(object.body) || hook_of(object)->delete_on_success) {
        continue;
      }
      const std::set<ObjectKey>& beside = kept_in_[{{}, object.key.ns}];
      const auto claim = beside.lower_bound(kinds::kClaim.key(object.key.ns, ""));
      if (scanned_.namespaces_with_claims.contains(object.key.ns) ||
          (claim != beside.end() && *claim == kinds::kClaim))
        keep({object.key, "only an install makes it, and a claim that stays may need its values"});
    }
  }

  // Or garbage collection would take what is kept.
  void keep_owners() {
    for (const Object& object : live_) {
      if (!kept_.contains(object.key)) continue;
      for (const Json& reference : items_at(object.body, "metadata.ownerReferences")) {
        const auto owner = by_uid_.find(text_at(reference, "uid"));
        if (owner != by_uid_.end()) keep(on_behalf_of(owner->second->key, kept_.at(object.key), "owns"));
      }
    }
    for_each_dependent(scanned_, [this](const Dependent& dependent) {
      const auto kept = kept_.find(key_of(dependent.object));
      if (kept != kept_.end() && !items_at(dependent.object, "metadata.ownerReferences").empty())
        keep_roots(dependent.roots, kept->second, "would take along");
    });
  }

  const Objects& live_;
  const ScanResult& scanned_;
  const RemovalRequest& request_;
  std::map<ObjectKey, Objection>& kept_;
  std::map<std::string, const Object*, std::less<>> by_uid_;
  std::set<ObjectKey> keys_;
  std::map<Holder, std::set<ObjectKey>> kept_in_;
  std::map<Holder, ObjectKey> first_staying_in_;
  graph::Operators operators_{live_};
};

}  // namespace

std::optional<Objection> objection_to_contents(const ObjectKey& container, const ContentCount& contents,
                                               const Permissions& permissions) {
  const std::string_view verb = container == kinds::kCrd ? "defines" : "holds";
  for (const Dependent& dependent : contents.going) {
    const Objection* objection = dependent.objection();
    if (objection != nullptr && objection->is_final) return on_behalf_of(container, *objection, verb);
  }
  if (takes_contents(container, permissions) || (contents.staying == 0 && !contents.unreadable))
    return std::nullopt;
  if (contents.staying == 0)
    return Objection{container, with_flag("it may be in use, and " + *contents.unreadable, container)};
  const std::size_t unnamed = contents.staying - contents.examples.size();
  const std::string more = unnamed == 0 ? "" : format(" and {} more", unnamed);
  return Objection{
      container, with_flag(format("it still {} {}{}", verb, join(contents.examples, ", "), more), container)};
}

void keep_what_is_needed(const Objects& live, const ScanResult& scanned, const RemovalRequest& request,
                         std::map<ObjectKey, Objection>& kept) {
  Retention{live, scanned, request, kept}.settle();
}

std::map<std::string, std::string> losses_along(const ScanResult& scanned,
                                                const std::set<std::string>& going) {
  constexpr std::size_t kMostNamed = 20;
  std::map<std::string, std::set<std::string>> names;
  for_each_dependent(scanned, [&](const Dependent& dependent) {
    const ObjectKey key = key_of(dependent.object);
    // What has no owner is somebody's own, whatever its kind.
    const bool is_data = is_storage(key) || key == kinds::kSecret ||
                         items_at(dependent.object, "metadata.ownerReferences").empty();
    if (!is_data || going.contains(std::string{uid_of(dependent.object)}) ||
        !std::ranges::includes(going, dependent.roots))
      return;
    for (const std::string& root : dependent.roots) names[root].insert(to_string(key));
  });
  std::map<std::string, std::string> losses;
  for (const auto& [root, lost] : names)
    losses.emplace(root, some_of({lost.begin(), lost.end()}, kMostNamed));
  return losses;
}

}  // namespace keelson::safety
