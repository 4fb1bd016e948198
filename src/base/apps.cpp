#include "keelson/apps.hpp"

#include <algorithm>

namespace keelson {

bool AppStatus::healthy() const {
  return !app.problem && app.state != AppState::Deleting &&
         std::ranges::all_of(objects, &ObjectStatus::healthy);
}

bool AppStatus::drifted() const {
  return std::ranges::any_of(objects, [](const ObjectStatus& one) { return one.drift != Drift::None; });
}

std::string_view to_string(AppState state) {
  switch (state) {
    case AppState::Pending: return "pending";
    case AppState::Deployed: return "deployed";
    case AppState::Failed: return "failed";
    case AppState::Deleting: return "deleting";
    case AppState::Damaged: return "damaged";
    case AppState::Newer: return "newer";
  }
  return "";
}

std::string_view to_string(ObjectHealth health) {
  switch (health) {
    case ObjectHealth::Ready: return "ready";
    case ObjectHealth::Unverified: return "unverified";
    case ObjectHealth::Progressing: return "progressing";
    case ObjectHealth::Failed: return "failed";
    case ObjectHealth::Missing: return "missing";
    case ObjectHealth::Unknown: return "unknown";
  }
  return "";
}

std::string_view to_string(Drift drift) {
  switch (drift) {
    case Drift::None: return "none";
    case Drift::Edited: return "edited";
    case Drift::Recreated: return "recreated";
    case Drift::Deleted: return "deleted";
    case Drift::Unapplied: return "unapplied";
  }
  return "";
}

}  // namespace keelson
