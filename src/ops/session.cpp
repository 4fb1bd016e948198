#include "ops/session.hpp"

#include <array>

#include "app/record/store.hpp"
#include "base/text.hpp"

namespace keelson::ops {

Diagnostic no_such_app(const ownership::AppId& app) {
  return {.code = "no-such-app",
          .message = format("there is no app named {} in namespace {}", app.name, app.ns),
          .help = "`keelson list -A` shows those that there are"};
}

Result<> check_environment(const app::Record& record, const ownership::AppId& app,
                           const std::string& environment) {
  const std::string recorded = record.latest() != nullptr ? record.latest()->environment : "";
  if (recorded.empty() || environment.empty() || recorded == environment) return {};
  return Diagnostic{
      .code = "wrong-environment",
      .message = format("app {} is the environment {}, not {}", to_string(app), recorded, environment),
      .help = "give each environment its own `context` or `namespace` in the stack"};
}

Result<> check_environment(const Session& session, const AppName& name) {
  const auto id = session.identify(name);
  if (!id) return {};
  const auto record = app::Store{session.run.api(), *id}.load();
  if (record) return check_environment(record->value_or(app::Record{}), *id, name.environment);
  return includes(std::array{"damaged-record", "newer-record"}, record.error().code) ? Result<>{}
                                                                                     : record.error();
}

}  // namespace keelson::ops
