#pragma once

#include <functional>
#include <optional>

#include "app/record/record.hpp"
#include "cluster/api.hpp"
#include "ownership/app_id.hpp"
#include "ownership/other_tools.hpp"

// What marks a live object as an app's: its label, and above all its field manager, since controllers copy
// labels.
namespace keelson::app {

// Visits the metadata of every object that has these labels; only in `fallback_ns`, where no more is allowed.
// Returns a warning if some kinds could not be searched everywhere.
Result<Diagnostics> search_all_kinds(cluster::Api& api, const Catalog& served, const std::string& labels,
                                     const std::string& fallback_ns,
                                     const std::function<void(const Json&)>& visit);

// Adds to the record the objects that it finds by searching every kind: only in
// the app's own namespace, where no more is allowed.
Result<Diagnostics> rebuild(cluster::Api& api, const Catalog& served, const ownership::AppId& app,
                            Record& record);

enum class Presence { Present, Absent };

// Puts the app's marks on an object, along with the fields of earlier installers, and changes nothing else.
cluster::Reply<Presence> own(cluster::Api& api, const cluster::Target& target, const ownership::AppId& app);

// Takes the app's marks off an object, and changes nothing else. `is_still_wanted` sees the very state that
// the write is conditional on.
cluster::Reply<Presence> disown(cluster::Api& api, const cluster::Target& target, const ownership::AppId& app,
                                const std::function<bool(const Json& live)>& is_still_wanted = {});

// Gives the app's fields to Helm, and exchanges the app's marks for the release's.
cluster::Reply<Presence> hand_to_helm(cluster::Api& api, const cluster::Target& target,
                                      const ownership::AppId& app, const ownership::HelmRelease& release);

}  // namespace keelson::app
