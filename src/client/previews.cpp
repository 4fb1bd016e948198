#include <utility>
#include <variant>

#include "base/errors.hpp"
#include "client/cluster_guard.hpp"
#include "client/state.hpp"
#include "keelson/client.hpp"
#include "ops/apply/apply.hpp"
#include "ops/preview/review.hpp"

namespace keelson {
namespace {

Control keeping_notes(Control control, Diagnostics& noted) {
  control.observer = [&noted, observer = control.observer](const Event& event) {
    if (const auto* note = std::get_if<event::Noted>(&event)) noted.push_back(note->diagnostic);
    if (observer) observer(event);
  };
  return control;
}

}  // namespace

Plan Client::plan(Bundle bundle, const ApplyOptions& options, const Control& control) {
  Diagnostics noted;

  Plan result;
  Outcome outcome =
      state_->operate(options.timeout, keeping_notes(control, noted), [&](const ops::Session& session) {
        session.run.report(bundle.warnings());
        result = ops::plan(session, bundle.contents().take(), options);
      });
  result.outcome = std::move(outcome);
  result.diagnostics = std::move(noted);
  return result;
}

Diff Client::diff(Bundle bundle, const ApplyOptions& options, const Control& control) {
  Diff result;
  Outcome outcome = state_->operate(options.timeout, control, [&](const ops::Session& session) {
    session.run.report(bundle.warnings());
    result = ops::diff(session, bundle.contents().take(), options);
  });
  result.outcome = std::move(outcome);
  return result;
}

Review Client::State::review(const ApplyOptions& options, const Control& control,
                             const std::function<ops::Reviewed(const ops::Session&)>& preview) {
  Diagnostics noted;
  ops::Reviewed reviewed;
  Result<ClusterIdentity> cluster;
  const Outcome outcome = operate_on(
      options.app, options.timeout, keeping_notes(control, noted), [&](const ops::Session& session) {
        const auto identify = [&] {
          return without_value(cluster = identify_cluster(session.run.api(), connection, connected));
        };
        if (session.run.stage("identifying the cluster", identify)) reviewed = preview(session);
      });
  Review result{std::move(reviewed.plan), std::move(reviewed.diff)};
  result.plan.outcome = result.diff.outcome = outcome;
  result.plan.diagnostics = std::move(noted);
  if (outcome.succeeded() && reviewed.run)
    result.saved.emplace(SavedPlan::Contents{std::move(*cluster), std::move(*reviewed.run), result.diff});
  return result;
}

Review Client::review(Bundle bundle, const ApplyOptions& options, const Control& control) {
  return state_->review(options, control, [&](const ops::Session& session) {
    session.run.report(bundle.warnings());
    return ops::review(session, bundle.contents().take(), options);
  });
}

Review Client::review_rollback(std::optional<int> revision, const ApplyOptions& options,
                               const Control& control) {
  return state_->review(options, control, [&](const ops::Session& session) {
    return ops::review_rollback(session, revision, options);
  });
}

Outcome Client::apply_plan(const SavedPlan& plan, const ApplyOptions& options, const Control& control) {
  return state_->operate(options.timeout, control, [&](const ops::Session& session) {
    const auto identify = [&] {
      return check_cluster(session.run.api(), plan.contents().cluster, state_->connected);
    };
    if (session.run.stage("identifying the cluster", identify))
      ops::apply_reviewed(session, plan.contents().run, options);
  });
}

}  // namespace keelson
