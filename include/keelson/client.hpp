#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "keelson/adoption.hpp"
#include "keelson/apps.hpp"
#include "keelson/bundle.hpp"
#include "keelson/connection.hpp"
#include "keelson/crd_report.hpp"
#include "keelson/deployed.hpp"
#include "keelson/leadership.hpp"
#include "keelson/options.hpp"
#include "keelson/plan.hpp"
#include "keelson/saved_plan.hpp"

namespace keelson {

struct WaitOptions {
  std::chrono::milliseconds timeout = std::chrono::minutes{10};  // Zero for none.
};

// A connection to one cluster. Operations block, and one runs at a time; for more, use a client per thread.
class Client {
 public:
  // Reads the configuration. Nothing is sent until the first operation.
  static Result<Client> connect(const Connection& connection = {});

  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  ~Client();

  const std::string& default_namespace() const;
  const std::string& context() const;  // Empty if it uses its Pod's account.
  const std::string& server() const;   // A URL, without credentials.

  // As Bundle::load, but it can be stopped, and what is rendered for a cluster sees this one.
  Result<Bundle, Diagnostics> load(const Inputs& inputs, const LoadOptions& options = {},
                                   const Control& control = {});

  // Installs or upgrades, and returns when everything is ready. Move a large bundle in.
  Outcome apply(Bundle bundle, const ApplyOptions& options = {}, const Control& control = {});

  // What apply() would do with these options. They write nothing. The server judges each object, unless
  // `options.dry_run` is Client.
  Plan plan(Bundle bundle, const ApplyOptions& options = {}, const Control& control = {});
  Diff diff(Bundle bundle, const ApplyOptions& options = {}, const Control& control = {});

  // The same in one, with a plan that can be saved; and likewise for rollback().
  Review review(Bundle bundle, const ApplyOptions& options = {}, const Control& control = {});
  Review review_rollback(std::optional<int> revision, const ApplyOptions& options,
                         const Control& control = {});

  // Refuses, before it writes, if the cluster, the app's revision or anything that the plan changes is not as
  // it was. The plan says what is done. Of `options`, only these count: `timeout`, `wait`, `fail_fast`,
  // `rollback_on_failure`, `test`, `max_prune` and `dry_run`.
  Outcome apply_plan(const SavedPlan& plan, const ApplyOptions& options = {}, const Control& control = {});

  // Applies an earlier revision of a named app: by default, the last that was deployed before the latest.
  Outcome rollback(std::optional<int> revision, const ApplyOptions& options, const Control& control = {});

  // These only read. An app whose record is damaged, or too new, is listed with that problem.
  Result<std::vector<AppSummary>> list_apps(const ListOptions& options = {}, const Control& control = {});
  Result<AppSummary> history(const InspectOptions& options, const Control& control = {});
  Result<AppStatus> status(const InspectOptions& options, const Control& control = {});
  Result<std::vector<AppStatus>> list_statuses(const ListOptions& options = {}, const Control& control = {});

  // What a revision was applied from: its manifests, values and notes. It only reads too.
  Result<Deployed> get(const GetOptions& options, const Control& control = {});

  // Tells the status at once, and whenever it changes. When stopped, or at the timeout, it returns the last.
  Result<AppStatus> watch_status(const InspectOptions& options,
                                 const std::function<void(const AppStatus&)>& on_status,
                                 const Control& control = {});

  // Runs the test hooks of a named app's charts.
  Outcome test(const TestOptions& options, const Control& control = {});

  // Ends a named app, and leaves its objects in place.
  Outcome forget(const ForgetOptions& options, const Control& control = {});

  // Uninstalls a named app, and returns when it is gone.
  Outcome remove(const DeleteOptions& options, const Control& control = {});

  // Without a record, the bundle says what is the app's.
  Outcome remove(Bundle bundle, const DeleteOptions& options = {}, const Control& control = {});

  // Makes another tool's install a named app. It changes no object but for a label, so no Pod restarts.
  Outcome adopt(const AdoptOptions& options, const Control& control = {});

  // Applies only the bundle's CRDs, as no named app, and returns when they are served.
  Outcome ensure_crds(Bundle bundle, const ApplyOptions& options = {}, const Control& control = {});

  // Returns when each is served and in discovery. A name is "widgets.example.com", with "/v1" after it if
  // that version is needed. It takes no rights.
  Outcome wait_for_crds(const std::vector<std::string>& names, const WaitOptions& options = {},
                        const Control& control = {});

  // Waits for as long as another holds the Lease. It is renewed on a thread and a connection of its own, so
  // this client stays free, and need not outlive the result.
  Result<Leadership> lead(const LeaseOptions& options, const Control& control = {});

  // What applying the bundle with these options would do to the cluster's CRDs. It writes nothing.
  CrdReport check_crds(const Bundle& bundle, const ApplyOptions& options = {}, const Control& control = {});

  // Rewrites instances in their storage version. Without names, for every CRD that has several stored.
  Outcome migrate_crds(const std::vector<std::string>& names, const MigrateOptions& options = {},
                       const Control& control = {});

 private:
  struct State;
  explicit Client(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace keelson
