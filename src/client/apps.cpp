#include "ops/status/apps.hpp"

#include "client/state.hpp"
#include "ops/delete/forget.hpp"
#include "ops/status/deployed.hpp"
#include "ops/status/status.hpp"
#include "ops/test.hpp"

namespace keelson {
namespace {

// What a reading came to, unless it was cut short.
template <class T>
Result<T> answer_of(const Outcome& outcome, std::optional<T> found) {
  if (found) return std::move(*found);
  if (!outcome.failures.empty()) return outcome.failures.front().diagnostic;
  return Diagnostic{.code = "interrupted", .message = "interrupted while reading the cluster"};
}

template <class T>
Result<> keep_in(std::optional<T>& found, Result<T> read) {
  if (!read) return read.error();
  found = std::move(*read);
  return {};
}

}  // namespace

Result<std::vector<AppSummary>> Client::list_apps(const ListOptions& options, const Control& control) {
  std::optional<std::vector<AppSummary>> apps;
  const Outcome outcome = state_->operate(options.timeout, control, [&](const ops::Session& session) {
    const std::string ns = options.all_namespaces ? "" : session.namespace_of({.ns = options.ns});
    session.run.stage("listing apps", [&] { return keep_in(apps, ops::list_apps(session.run.api(), ns)); });
  });
  return answer_of(outcome, std::move(apps));
}

Result<AppSummary> Client::history(const InspectOptions& options, const Control& control) {
  std::optional<AppSummary> summary;
  const Outcome outcome =
      state_->operate_on(options.app, options.timeout, control, [&](const ops::Session& session) {
        const auto app = session.identify(options.app);
        if (!app) return session.run.fail(app.error());
        session.run.stage("reading the app's record",
                          [&] { return keep_in(summary, ops::history(session.run.api(), *app)); });
      });
  return answer_of(outcome, std::move(summary));
}

Result<AppStatus> Client::status(const InspectOptions& options, const Control& control) {
  std::optional<ops::StatusReading> found;
  const Outcome outcome =
      state_->operate_on(options.app, options.timeout, control, [&](const ops::Session& session) {
        const auto app = session.identify(options.app);
        if (!app) return session.run.fail(app.error());
        session.run.stage("examining the app", [&] {
          return keep_in(found, ops::read_status(session.run.api(), *app, options.only));
        });
      });
  return answer_of(outcome, found ? std::optional{std::move(found->status)} : std::nullopt);
}

Result<std::vector<AppStatus>> Client::list_statuses(const ListOptions& options, const Control& control) {
  std::optional<std::vector<AppStatus>> statuses;
  const Outcome outcome = state_->operate(options.timeout, control, [&](const ops::Session& session) {
    const std::string ns = options.all_namespaces ? "" : session.namespace_of({.ns = options.ns});
    session.run.stage("examining the apps",
                      [&] { return keep_in(statuses, ops::list_statuses(session.run.api(), ns)); });
  });
  return answer_of(outcome, std::move(statuses));
}

Result<Deployed> Client::get(const GetOptions& options, const Control& control) {
  std::optional<Deployed> found;
  const Outcome outcome =
      state_->operate_on(options.app, options.timeout, control, [&](const ops::Session& session) {
        const auto app = session.identify(options.app);
        if (!app) return session.run.fail(app.error());
        session.run.stage("reading the app's record", [&] {
          return keep_in(found, ops::read_deployed(session.run.api(), *app, options));
        });
      });
  return answer_of(outcome, std::move(found));
}

Result<AppStatus> Client::watch_status(const InspectOptions& options,
                                       const std::function<void(const AppStatus&)>& on_status,
                                       const Control& control) {
  std::optional<AppStatus> last;
  const auto tell = [&](const AppStatus& status) { on_status(last.emplace(status)); };
  const Outcome outcome =
      state_->operate_on(options.app, options.timeout, control, [&](const ops::Session& session) {
        const auto app = session.identify(options.app);
        if (!app) return session.run.fail(app.error());
        session.run.stage("examining the app", [&]() -> Result<> {
          Diagnostic ended = ops::watch_status(session.run.api(), *app, tell, options.only);
          last.reset();
          return ended;
        });
      });
  return answer_of(outcome, std::move(last));
}

Outcome Client::forget(const ForgetOptions& options, const Control& control) {
  return state_->operate_on(options.app, options.timeout, control,
                            [&](const ops::Session& session) { ops::forget(session, options); });
}

Outcome Client::test(const TestOptions& options, const Control& control) {
  return state_->operate_on(options.app, options.timeout, control,
                            [&](const ops::Session& session) { ops::test(session, options); });
}

}  // namespace keelson
