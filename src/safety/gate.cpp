#include "safety/gate.hpp"

#include <array>

#include "base/text.hpp"
#include "manifest/conditions.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"
#include "manifest/namespaces.hpp"
#include "ownership/fields.hpp"
#include "safety/losses.hpp"

namespace keelson::safety {
namespace {

using Effect = Objection::Effect;
using ownership::Origin;
using MaybeObjection = std::optional<Objection>;

bool has_finished(const Json& live) {
  return has_run_to_its_end(live) || has_condition(live, "Failed") ||
         text_at(live, "status.phase") == "Failed";
}

bool is_forced(const ObjectKey& key, const Permissions& permissions) {
  return (key == kinds::kCrd && permissions.delete_crds) ||
         (key == kinds::kNamespace && permissions.delete_namespaces) ||
         (is_storage(key) && permissions.delete_claims);
}

Removal removal_of(Act act) {
  return act == Act::Prune ? Removal::Prune : act == Act::Uninstall ? Removal::Uninstall : Removal::Replace;
}

MaybeObjection is_marked(Act act, const Evidence& evidence) {
  auto mark = keep_mark(evidence.live, removal_of(act));
  if (!mark && evidence.manifest != nullptr) mark = keep_mark(*evidence.manifest, removal_of(act));
  if (!mark) return std::nullopt;
  return Objection{.key = evidence.key, .reason = "it is marked " + *mark, .is_final = true};
}

// Other tools make such an object again whatever their own marks say, and bundles count on that.
MaybeObjection has_our_mark(Act act, const Evidence& evidence) {
  for (const Json* body : {&evidence.live, evidence.manifest}) {
    const auto mark = body != nullptr ? keep_mark(*body, removal_of(act)) : std::nullopt;
    if (mark && mark->starts_with("keelson.dev/")) return is_marked(act, {evidence.key, *body});
  }
  return std::nullopt;
}

MaybeObjection is_shared(const Evidence& evidence, Effect effect) {
  if (evidence.other_apps.empty()) return std::nullopt;
  return Objection{evidence.key, format("app {} owns it", to_string(evidence.other_apps.front())), effect};
}

// Only an uninstall takes storage without being asked to, and only what was still in the bundle.
MaybeObjection may_hold_data(Act act, const Evidence& evidence, const Permissions& permissions) {
  if (!is_storage(evidence.key) || permissions.delete_claims || (act == Act::Uninstall && !evidence.retired))
    return std::nullopt;
  const bool has_left = evidence.reach == Reach::Listed && (act == Act::Prune || act == Act::Uninstall);
  return Objection{
      evidence.key,
      with_flag(has_left ? "it has left the bundle, but may hold data" : "it may hold data", evidence.key)};
}

MaybeObjection against_removing(Act act, const Evidence& evidence, const Permissions& permissions) {
  const ObjectKey& key = evidence.key;
  const Effect release = permissions.app ? Effect::Release : Effect::Ignore;
  MaybeObjection marked = is_marked(act, evidence);
  const auto object = [&](std::string reason, Effect effect) {
    return Objection{key, std::move(reason), effect, marked.has_value()};
  };
  if (permissions.app && !ownership::belongs_to(evidence.live, *permissions.app))
    return object("it is not the app's: someone else has made it or taken it over", Effect::Ignore);
  if (is_system_namespace(key)) return object("it is part of Kubernetes", release);
  // The flags for CRDs and namespaces speak of other people's objects too.
  const bool takes_others = is_forced(key, permissions) && !is_storage(key) && !marked;
  if (const MaybeObjection shared = is_shared(evidence, release); shared && !takes_others)
    return object(shared->reason, release);
  if (marked) {
    // The next run may not have this manifest.
    if (!keep_mark(evidence.live, removal_of(act))) marked->effect = release;
    return marked;
  }
  if (permissions.rolls_back && evidence.origin != Origin::Created)
    return object("it was there before the revision that is being undone", release);
  if (is_forced(key, permissions) && !is_storage(key)) return std::nullopt;
  if (evidence.origin == Origin::Found && ownership::is_released_if_found(key) &&
      !is_forced(key, permissions))
    return object("it was there before the app, so it stays, and no longer belongs to the app", release);
  if (const auto lasting =
          asks_to_be_kept(evidence.live, evidence.component_leaves ? Removal::Uninstall : removal_of(act)))
    return object(is_storage(key) ? "it is marked " + *lasting : with_flag("it is marked " + *lasting, key),
                  Effect::Keep);
  return may_hold_data(act, evidence, permissions);
}

bool is_named_for_replacement(const ObjectKey& key, const Permissions& permissions) {
  return std::ranges::any_of(permissions.replace,
                             [&](const ObjectPattern& pattern) { return pattern.matches(key); });
}

MaybeObjection against_replacing(const Evidence& evidence, const Permissions& permissions) {
  const ObjectKey& key = evidence.key;
  if (key == kinds::kCrd || key == kinds::kNamespace) return Objection{key};
  if (is_safe_to_replace(evidence.live) && !has_our_mark(Act::Replace, evidence)) return std::nullopt;
  if (MaybeObjection marked = is_marked(Act::Replace, evidence)) {
    marked->help = "put the old value back, or first take the mark off the manifest and the live object";
    return marked;
  }
  if (MaybeObjection shared = is_shared(evidence, Effect::Refuse)) {
    shared->help = "put the old value back, or first take the object out of that app";
    return shared;
  }
  if (!is_replacement_asked_for(key, *evidence.manifest, permissions)) return Objection{key};
  // An annotation is often meant for a whole app, and a rollback inherits the flags of the run that failed.
  if (!is_storage(key) || permissions.delete_claims ||
      (is_named_for_replacement(key, permissions) && !permissions.rolls_back))
    return std::nullopt;
  return Objection{.key = key,
                   .reason = "replacing it would lose the volume's contents",
                   .help = "put the old value back, or pass --delete-claims to give up the data"};
}

// A Job runs only once, so the hook cannot run unless the old one goes.
MaybeObjection against_clearing_job(const Evidence& evidence, const Permissions& permissions) {
  MaybeObjection objection = is_shared(evidence, Effect::Refuse);
  if (!objection && !is_applied_by(evidence.live, permissions.manager()) && !has_finished(evidence.live))
    objection = Objection{evidence.key, "someone else has made it, and it is still running"};
  if (!objection) objection = has_our_mark(Act::ClearHook, evidence);
  if (!objection && !hook_of(evidence.live))
    objection = is_marked(Act::ClearHook, {evidence.key, evidence.live});
  if (!objection) return objection;
  objection->effect = Effect::Refuse;
  objection->help = "delete it with kubectl once it is no longer needed, or give the hook another name";
  return objection;
}

MaybeObjection against_deleting_hook(Act act, const Evidence& evidence, const Permissions& permissions) {
  if (MaybeObjection objection = is_shared(evidence, Effect::Keep)) return objection;
  if (MaybeObjection objection = is_marked(act, evidence)) return objection;
  if (!hook_of(evidence.live) || (evidence.origin == Origin::Found && !is_storage(evidence.key)))
    return Objection{evidence.key, "it was there before the hook"};
  // A claim that this very run made for a hook is scratch space.
  const bool is_scratch = act == Act::CleanUpHook && evidence.origin == Origin::Created;
  return is_scratch ? std::nullopt : may_hold_data(act, evidence, permissions);
}

// Whatever goes along with something else is judged as if it were deleted directly.
MaybeObjection against_taking_along(Act act, const Evidence& evidence, const Permissions& permissions) {
  if (MaybeObjection marked = is_marked(act, evidence); marked || evidence.reach != Reach::Dependent)
    return marked;
  if (MaybeObjection shared = is_shared(evidence, Effect::Keep)) return shared;
  if (permissions.app && ownership::belongs_to(evidence.live, *permissions.app))
    return Objection{evidence.key, "it is still part of the app"};
  const auto is_pod = [](const Json& owner) { return text_at(owner, "kind") == kinds::kPod.kind; };
  const bool is_ephemeral = std::ranges::all_of(items_at(evidence.live, "metadata.ownerReferences"), is_pod);
  return is_ephemeral ? std::nullopt : may_hold_data(act, evidence, permissions);
}

MaybeObjection objection_to(Act act, const Evidence& evidence, const Permissions& permissions) {
  if (evidence.reach != Reach::Listed) return against_taking_along(act, evidence, permissions);
  switch (act) {
    case Act::Prune:
    case Act::Uninstall: return against_removing(act, evidence, permissions);
    case Act::Replace: return against_replacing(evidence, permissions);
    case Act::ClearHook:
      if (runs_to_completion(evidence.key)) return against_clearing_job(evidence, permissions);
      [[fallthrough]];
    case Act::CleanUpHook: return against_deleting_hook(act, evidence, permissions);
    case Act::DeleteRecord: break;
  }
  return is_marked(act, evidence);
}

// What the manifests in the record can make again is not lost.
std::string loss_of(Act act, const Evidence& evidence, const Permissions& permissions) {
  const bool is_recorded = permissions.app && act != Act::Uninstall && evidence.reach == Reach::Listed &&
                           evidence.origin == Origin::Created && !is_made_only_by_install(evidence.live);
  return act == Act::DeleteRecord || act == Act::CleanUpHook
             ? ""
             : loss_by_deleting(evidence.live, permissions.manager(), is_recorded);
}

}  // namespace

std::string Permissions::manager() const {
  return app ? app->manager() : std::string{ownership::kUnnamedManager};
}

Permit::Permit(Act allowed, const Evidence& evidence, const Permissions& permissions)
    : act(allowed),
      key(evidence.key),
      uid(uid_of(evidence.live)),
      // There is nothing left to weigh about an object that is going already.
      resource_version(is_terminating(evidence.live) ? ""
                                                     : text_at(evidence.live, "metadata.resourceVersion")),
      loses(loss_of(allowed, evidence, permissions)) {
  if (evidence.reach != Reach::Content) finalizers = permissions.remove_finalizers;
}

Verdict decide(Act act, const Evidence& evidence, const Permissions& permissions) {
  MaybeObjection objection = objection_to(act, evidence, permissions);
  if (!objection) return Permit{act, evidence, permissions};
  if (act == Act::Replace) objection->effect = Effect::Refuse;
  return std::move(*objection);
}

std::string with_flag(std::string reason, const ObjectKey& key) {
  if (key == kinds::kCrd) return reason + "; --delete-crds removes it, with every instance";
  if (key == kinds::kNamespace) return reason + "; --delete-namespaces removes it, with all that it holds";
  if (is_storage(key)) return reason + "; --delete-claims removes it";
  return reason;
}

bool is_replacement_asked_for(const ObjectKey& key, const Json& manifest, const Permissions& permissions) {
  return is_named_for_replacement(key, permissions) || asks_to_be_replaced(manifest);
}

bool is_safe_to_replace(const Json& live) {
  const ObjectKey key = key_of(live);
  if (runs_to_completion(key)) return has_finished(live);
  // It has no address to lose.
  if (key == kinds::kService) return text_at(live, "spec.clusterIP") == "None";
  // These are read when something else is created or authorised, and hold nothing themselves.
  const std::array stateless{kinds::kRoleBinding,
                             kinds::kClusterRoleBinding,
                             kinds::kStorageClass,
                             KnownKind{"scheduling.k8s.io", "PriorityClass"},
                             KnownKind{"node.k8s.io", "RuntimeClass"},
                             KnownKind{"networking.k8s.io", "IngressClass"}};
  return includes(stateless, key);
}

}  // namespace keelson::safety
