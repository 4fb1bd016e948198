#pragma once

#include <optional>
#include <string>

#include "app/adopt/foreign_release.hpp"
#include "operator/apps/apps.hpp"

// Taking over the Helm release that addon-operator left for a module. The release is adopted, the module is
// applied, and only then is Helm's record removed; so a takeover that is cut short can be taken up again.
namespace keelson::modules {

struct HelmRelease {
  app::ForeignRelease record;  // Only what app::retire() needs.
  std::string manifest;        // Of its latest revision, if that is deployed.
};

// None unless there is a release of the module's name that has been installed.
Result<std::optional<HelmRelease>> find_helm_release(const Context& context, const std::string& module);

// Makes the release the module's app. False if there is nothing to take over: the app has a history of its
// own, or none of the release's objects is left.
Result<bool, Diagnostics> adopt_helm_release(Apps& apps);

// For a module that is removed before its takeover is complete: Helm's record would outlive the objects.
Result<> retire_adopted_release(const Context& context, Apps& apps, const std::string& module);

// Whether Helm would have found nothing to upgrade, and so have run no hook. Pure.
bool is_rendering_of(const HelmRelease& release, const Objects& rendered);

}  // namespace keelson::modules
