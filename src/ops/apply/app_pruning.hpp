#pragma once

#include "app/record/open_app.hpp"
#include "ops/apply/preparation.hpp"
#include "ops/hooks.hpp"
#include "safety/retention.hpp"

namespace keelson::ops {

// Removes objects of a named app, and takes them out of its record.
class AppPruning {
 public:
  AppPruning(const Session& session, app::OpenApp& app, app::Record& record)
      : session_(session), run_(session.run), app_(app), record_(record) {}

  // What has left the bundle. A component that leaves runs its delete hooks. Each is true on success.
  bool prune_retired(const Preparation& prepared, std::vector<std::string> remove_finalizers,
                     std::set<ObjectKey> spared);
  bool prune(const safety::RemovalRequest& request);

 private:
  bool run_hooks(HookRun& hooks, safety::RemovalRequest& request);

  const Session& session_;
  engine::Run& run_;
  app::OpenApp& app_;
  app::Record& record_;
};

}  // namespace keelson::ops
