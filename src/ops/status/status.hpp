#pragma once

#include <functional>
#include <map>
#include <string>

#include "keelson/apps.hpp"
#include "ops/session.hpp"

namespace keelson::ops {

// One look at an app.
struct StatusReading {
  AppStatus status;
  std::map<std::string, cluster::Query> watched;  // The status stands until one of these changes.
  bool all_can_be_watched = true;  // False if some kind is not served, and so cannot be watched.
};

// Reads only. With `only`, it is about those components.
Result<StatusReading> read_status(cluster::Api& api, const ownership::AppId& app,
                                  const std::vector<std::string>& only = {});

// Of every app in a namespace, or in all. One that cannot be read has that as its problem.
Result<std::vector<AppStatus>> list_statuses(cluster::Api& api, const std::string& ns);

// Tells the status at once, and again whenever it changes. It returns only when the app cannot be read.
Diagnostic watch_status(cluster::Api& api, const ownership::AppId& app,
                        const std::function<void(const AppStatus&)>& on_status,
                        const std::vector<std::string>& only = {});

}  // namespace keelson::ops
