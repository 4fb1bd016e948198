#include "ops/preview/review.hpp"

#include <utility>

#include "base/errors.hpp"
#include "ops/apply/rollback_input.hpp"
#include "ops/preview/diff.hpp"
#include "ops/preview/plan.hpp"
#include "ops/preview/preview.hpp"

namespace keelson::ops {
namespace {

bool read_all_pruned(engine::Run& run, Preview& preview) {
  return run.stage("reading what would be pruned", [&]() -> Result<> {
    read_pruned(run, preview.effects);
    return {};
  });
}

}  // namespace

Plan plan(const Session& session, Input input, const ApplyOptions& options) {
  const auto preview = preview_apply(session, std::move(input), options);
  return preview ? plan_of(session.run, *preview) : Plan{};
}

Diff diff(const Session& session, Input input, const ApplyOptions& options) {
  auto preview = preview_apply(session, std::move(input), options);
  if (!preview || !read_all_pruned(session.run, *preview)) return {};
  return diff_of(session, std::move(*preview), options.app);
}

Reviewed review(const Session& session, Input input, const ApplyOptions& options,
                const std::string& rollback) {
  auto preview = preview_apply(session, input, options, !rollback.empty());
  if (!preview || !read_all_pruned(session.run, *preview)) return {};
  ReviewedRun run{std::move(input), options, rollback, baseline_of(preview->prepared, preview->effects)};
  run.options.app.ns = session.namespace_of(options.app);
  Reviewed reviewed{.plan = plan_of(session.run, *preview), .run = std::move(run)};
  reviewed.diff = diff_of(session, std::move(*preview), options.app);
  reviewed.diff.rollback = rollback;
  return reviewed;
}

Reviewed review_rollback(const Session& session, std::optional<int> revision, ApplyOptions options) {
  Result<RollbackInput> rollback;
  const auto read = [&]() -> Result<> {
    const auto app = session.identify(options.app);
    if (!app) return app.error();
    app::Store store{session.run.api(), *app};
    return without_value(rollback = read_rollback_input(store, revision, options));
  };
  if (!session.run.stage("reading the app's record", read)) return {};
  return review(session, std::move(rollback->input), options, rollback->description);
}

}  // namespace keelson::ops
