#pragma once

#include <optional>
#include <string>

#include "app/record/lock.hpp"
#include "app/record/record.hpp"
#include "engine/run/run.hpp"
#include "keelson/options.hpp"

namespace keelson::ops {

// What every operation on a cluster is given. Its outcome builds up in the run.
struct Session {
  engine::Run& run;
  std::string default_namespace;
  app::Holder holder;

  const std::string& namespace_of(const AppName& app) const {
    return app.ns.empty() ? default_namespace : app.ns;
  }
  Result<ownership::AppId> identify(const AppName& app) const {
    return ownership::make_app_id(namespace_of(app), app.name);
  }
};

Diagnostic no_such_app(const ownership::AppId& app);

// Refuses to treat an app as another environment than its record holds. Empty stands for any.
Result<> check_environment(const app::Record& record, const ownership::AppId& app,
                           const std::string& environment);

// The same, reading the record. What to do about one that is absent or damaged is for the operation to say.
Result<> check_environment(const Session& session, const AppName& name);

}  // namespace keelson::ops
