#include "base/text.hpp"
#include "keelson/events.hpp"
#include "keelson/object_key.hpp"

namespace keelson {

std::string to_string(const GroupKind& kind) {
  return kind.group.empty() ? kind.kind : kind.kind + "." + kind.group;
}

std::string to_string(const ObjectKey& key) {
  return key.kind + " " + (key.ns.empty() ? key.name : key.ns + "/" + key.name);
}

std::string kubectl_name(const ObjectKey& key) {
  return lowercase(to_string(key.group_kind())) + "/" + key.name;
}

std::string to_string(const Stage& stage) {
  return stage.object ? to_string(*stage.object) + " to be " + stage.activity : stage.activity;
}

std::string_view to_string(Action action) {
  switch (action) {
    case Action::Created: return "created";
    case Action::Configured: return "configured";
    case Action::Unchanged: return "unchanged";
    case Action::Replaced: return "replaced";
    case Action::Pruned: return "pruned";
    case Action::Deleted: return "deleted";
    case Action::Absent: return "absent";
    case Action::Kept: return "kept";
    case Action::Skipped: return "skipped";
    case Action::Adopted: return "adopted";
  }
  return "";
}

}  // namespace keelson
