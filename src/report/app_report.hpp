#pragma once

#include <string>
#include <vector>

#include "base/json.hpp"
#include "keelson/apps.hpp"
#include "report/console.hpp"
#include "report/options.hpp"

// What `list`, `history` and `status` print.
namespace keelson::report {

std::string render_apps(const std::vector<AppSummary>& apps, bool with_namespaces, Style style = {});
std::string render_history(const AppSummary& app, Style style = {});

// Of what `before` has shown already, only the closing line is repeated. `only` has the components that
// the status was asked for, if any.
std::string render_status(const AppStatus& status, const AppStatus& before = {},
                          Verbosity verbosity = Verbosity::Normal, Style style = {},
                          const std::vector<std::string>& only = {});

// A row for each app, and then what needs attention in any of them.
std::string render_statuses(const std::vector<AppStatus>& statuses, Verbosity verbosity, Style style = {});

// The shapes that docs/formats.md promises.
JsonObject json_of(const AppSummary& app);
JsonObject json_of(const AppStatus& status);

}  // namespace keelson::report
