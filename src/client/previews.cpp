#include <utility>
#include <variant>

#include "client/state.hpp"
#include "keelson/client.hpp"
#include "ops/preview/diff.hpp"
#include "ops/preview/plan.hpp"

namespace keelson {

Plan Client::plan(Bundle bundle, const ApplyOptions& options, const Control& control) {
  Diagnostics noted;
  const Observer keep_notes = [&](const Event& event) {
    if (const auto* note = std::get_if<event::Noted>(&event)) noted.push_back(note->diagnostic);
    if (control.observer) control.observer(event);
  };
  Plan result;
  Outcome outcome = state_->operate(
      options.timeout, {.observer = keep_notes, .stop = control.stop, .started = control.started},
      [&](const ops::Session& session) {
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

}  // namespace keelson
