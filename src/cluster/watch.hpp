#pragma once

#include <functional>
#include <map>
#include <string>

#include "cluster/api.hpp"

namespace keelson::cluster {

enum class Change { Present, Deleted };

// Return false to stop. It runs in the watching task, and may wait.
using OnChange = std::function<bool(Change, Json object)>;

// Reports every change after `resource_version`, resuming across broken connections. It returns when told to
// stop, or with an error: Expired means that changes were missed.
Reply<> watch(Api& api, const Query& query, std::string resource_version, const OnChange& on_change);

// Return false to stop. The last page has no `next`.
using OnPage = std::function<bool(Page&)>;

// Lists once, page by page, then watches from there. It keeps no objects, and returns as watch() does.
Reply<> list_and_watch(Api& api, const Query& query, const OnPage& on_page, const OnChange& on_change);

// As list_and_watch(), but it lists again when changes were missed, and polls if it may list but not watch.
Reply<> keep_watching(Api& api, const Query& query, const OnPage& on_page, const OnChange& on_change);

// The objects that match a query, by "namespace/name".
using Snapshot = std::map<std::string, Json>;

// As keep_watching(), but it keeps a snapshot current, and calls `on_update` with that at first and after
// each change, until it returns false.
Reply<> mirror(Api& api, const Query& query, const std::function<bool(const Snapshot&)>& on_update);

// As mirror(), one object at a time: first all that exist, then each change.
Reply<> follow(Api& api, const Query& query, const OnChange& on_change);

}  // namespace keelson::cluster
