#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manifest/lifecycle.hpp"
#include "manifest/object.hpp"
#include "manifest/pattern.hpp"
#include "ownership/app_id.hpp"
#include "ownership/origin.hpp"

// The one place that decides whether something may be destroyed. Pure.
namespace keelson::safety {

enum class Act {
  Prune,         // The object has left the bundle, or a rollback removes it.
  Uninstall,     // Its app is being deleted.
  Replace,       // To create it again with a changed immutable field.
  ClearHook,     // Before a hook of its name runs.
  CleanUpHook,   // After it has run.
  DeleteRecord,  // It is part of an installer's record: the app's own, or one that `adopt` retires.
};

// How an act reaches an object.
enum class Reach {
  Listed,      // The input or the record names it.
  Dependent,   // Garbage collection would take it with its owner.
  Content,     // It is in a CRD or namespace that a flag takes with all that it holds.
  Registered,  // The app's Pods or roles brought it about: a webhook, an APIService, an empty role.
};

// Who acts, and what the user has allowed.
struct Permissions {
  std::optional<ownership::AppId> app;  // Without one, the input says what is the app's.
  bool delete_crds = false, delete_namespaces = false, delete_claims = false;
  std::vector<std::string> remove_finalizers;
  std::vector<ObjectPattern> replace;
  bool rolls_back = false;

  std::string manager() const;
};

struct Evidence {
  const ObjectKey& key;
  const Json& live;
  std::vector<ownership::AppId> other_apps;  // Those that own it too.
  const Json* manifest = nullptr;            // What the input says of it.
  bool retired = false;  // It, or the owner that it goes with, had left the bundle before this run.
  ownership::Origin origin = ownership::Origin::Created;
  Reach reach = Reach::Listed;
  bool component_leaves = false;  // Its whole source does, so no later run will need its hooks.
};

// Why an object may not go. The reason names the flag that overrides it, if one does.
struct Objection {
  enum class Effect {
    Keep,     // It is still the app's, and a later run may remove it.
    Release,  // The app's marks come off it.
    Ignore,   // It is not the app's.
    Refuse,   // The run cannot do what it was asked to.
  };
  ObjectKey key;
  std::string reason;
  Effect effect = Effect::Keep;
  bool is_final = false;  // A keep mark is behind it, so it holds against every flag.
  std::string help;       // What else to do about a refusal.
};

class Permit;
using Verdict = Result<Permit, Objection>;

Verdict decide(Act act, const Evidence& evidence, const Permissions& permissions);

// Leave to delete one object. Only decide() makes one, and the executor takes nothing else.
class Permit {
 public:
  Act act;
  ObjectKey key;
  std::string uid, resource_version;    // Of the object that was judged.
  std::string loses;                    // What goes for good with it, if anything.
  std::vector<std::string> finalizers;  // Those that may be removed from it.

 private:
  Permit(Act allowed, const Evidence& evidence, const Permissions& permissions);
  friend Verdict decide(Act act, const Evidence& evidence, const Permissions& permissions);
};

// `reason`, followed by the flag that removes a CRD, a namespace or storage all the same.
std::string with_flag(std::string reason, const ObjectKey& key);

// By --replace, or by an annotation.
bool is_replacement_asked_for(const ObjectKey& key, const Json& manifest, const Permissions& permissions);

// Whether deleting the object and creating it again would lose neither data nor work.
bool is_safe_to_replace(const Json& live);

}  // namespace keelson::safety
