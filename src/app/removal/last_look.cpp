#include "app/removal/last_look.hpp"

#include "graph/removal_classes.hpp"
#include "manifest/kinds.hpp"

namespace keelson::app {

bool LastLook::is_fresh(Instant seen) const { return loop_.now() - seen < engine::kEvidenceLasts; }

std::optional<safety::Objection> LastLook::objection_to(const Object& object) {
  const ObjectKey& key = object.key;
  if (is_terminating(object.body)) return std::nullopt;
  if (graph::goes_last(key)) return objection_of_contents(object);
  if (key.ns.empty() || (planned_at_ && is_fresh(*planned_at_))) return std::nullopt;
  if (safety::can_be_used(key)) return consult(users_, key, [&] { return named_in(key.ns); });
  if (!is_workload(key) && !graph::is_custom(key)) return std::nullopt;
  return consult(dependents_, key, [&] { return owning_in(key.ns); });
}

std::optional<safety::Objection> LastLook::objection_of_owners(const Json& live) {
  for (const safety::User& owner : plan_.scan->owners_as_users(live)) {
    if (!owner.roots) return safety::objection_of(owner, key_of(live));
  }
  return std::nullopt;
}

void LastLook::spare(const Object& object) {
  plan_.scan->spare(std::string{uid_of(object.body)});
  if (object.key == kinds::kCrd) cleared_kinds_.erase(kind_defined_by(object.body));
  if (!is_workload(object.key) && !graph::is_custom(object.key)) return;
  planned_at_.reset();
  users_.clear();
}

std::optional<safety::Objection> LastLook::consult(Looks& looks, const ObjectKey& key,
                                                   const std::function<Objections()>& look) {
  std::shared_ptr<Look> latest = looks[key.ns];
  if (!latest || (latest->ended.is_set() && !is_fresh(latest->at))) {
    latest = looks[key.ns] = std::make_shared<Look>(loop_);
    latest->objections = look();
    latest->at = loop_.now();
    latest->ended.set();
  }
  latest->ended.wait();
  const auto found = latest->objections.find(key);
  return found != latest->objections.end() ? std::optional{found->second} : std::nullopt;
}

std::optional<safety::Objection> LastLook::objection_of_contents(const Object& container) {
  safety::ContentCount contents;
  if (container.key == kinds::kCrd) {
    contents = plan_.scan->instances_of(container.body);
  } else {
    plan_.scan->add_contents(container.key.name, cleared_kinds_, contents);
  }
  auto objection = safety::objection_to_contents(container.key, contents, plan_.judge->request().permissions);
  if (!objection && container.key == kinds::kCrd) cleared_kinds_.insert(kind_defined_by(container.body));
  return objection;
}

// For what cannot be listed now, the plan's verdict stands.
LastLook::Objections LastLook::named_in(const std::string& ns) {
  Objections objections;
  const std::set<ObjectKey>& keys = plan_.judge->request().keys;
  std::ignore = plan_.scan->each_workload(ns, [&](const Object& workload) {
    safety::User user = safety::user_of(workload, std::nullopt);
    std::erase_if(user.needs, [&](const ObjectKey& key) { return !keys.contains(key); });
    if (user.needs.empty() || plan_.scan->roots_of(workload.body)) return;
    for (const ObjectKey& key : user.needs) objections.try_emplace(key, safety::objection_of(user, key));
  });
  return objections;
}

LastLook::Objections LastLook::owning_in(const std::string& ns) {
  std::map<std::string, safety::Objection, std::less<>> by_root;
  for (const safety::Dependent& dependent : plan_.scan->dependents_in(ns, false).going) {
    if (dependent.objection() == nullptr) continue;
    for (const std::string& root : dependent.roots) by_root.try_emplace(root, *dependent.objection());
  }
  Objections objections;
  if (by_root.empty()) return objections;
  for (const Object& owner : plan_.to_delete) {
    if (const auto found = by_root.find(uid_of(owner.body)); found != by_root.end())
      objections.emplace(owner.key, safety::on_behalf_of(owner.key, found->second, "would take along"));
  }
  return objections;
}

}  // namespace keelson::app
