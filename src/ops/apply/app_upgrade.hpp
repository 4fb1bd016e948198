#pragma once

#include <optional>
#include <set>
#include <string>

#include "app/record/open_app.hpp"
#include "manifest/source_info.hpp"
#include "ops/apply/preparation.hpp"
#include "ops/apply/reviewed_run.hpp"
#include "safety/retention.hpp"

namespace keelson::ops {

// Applies bundles as revisions of a named app. The order is: preflight, the app's namespace, the lock, the
// record, the objects, pruning, the record again. A run that finds nothing to change does not even take the
// lock.
class AppUpgrade {
 public:
  AppUpgrade(const Session& session, const ownership::AppId& app);

  // Each is true on success; failures go to the run.
  bool upgrade(Input input, const ApplyOptions& options, const std::string& description = {});
  bool roll_back(std::optional<int> number, ApplyOptions options);
  bool follow(const ReviewedRun& reviewed, Input input, const ApplyOptions& options);

  // Takes components out of the app, as an upgrade without them would.
  bool remove_components(const DeleteOptions& options);

  // After a failed upgrade: goes back to the last good revision or, if there is none, removes what it
  // created.
  void roll_back_on_failure(const ApplyOptions& options);

  void unlock();

 private:
  enum class Begun { Yes, Superseded, Failed };

  app::Record pending_record(const Preparation& prepared, const ApplyOptions& options,
                             const std::string& description);
  Begun begin(Preparation& prepared, const std::set<ObjectKey>& spared, bool stores_manifests);
  Result<> make_app_namespace(Preparation& prepared);

  void run_failure_hooks(const engine::ApplyPlan& plan);
  void conclude(bool succeeded);
  void undo_first_install();

  const Session& session_;
  engine::Run& run_;
  app::OpenApp app_;
  app::Record record_;  // As it should be.
  std::set<ObjectKey> created_;
  std::vector<std::string> only_, remove_finalizers_;
  const ReviewedRun* reviewed_ = nullptr;
  bool has_installed_ = false;
  bool is_rolling_back_ = false;
};

}  // namespace keelson::ops
