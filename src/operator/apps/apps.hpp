#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "keelson/bundle.hpp"
#include "keelson/client.hpp"
#include "operator/config/layout.hpp"
#include "operator/context.hpp"

// The operator's use of the engine.
namespace keelson::modules {

struct Definition {
  std::string digest;
  Location where;
};

struct ModuleCrds {
  Bundle bundle;
  std::map<std::string, Definition> definitions;  // By name.
};

// Refuses anything but CRDs. This one needs no cluster.
Result<ModuleCrds, Diagnostics> read_crds(const Module& module, const FileReader& read);

// `ours` need not be the latest: somebody may have applied the app by hand. None if only an install can
// help, since replaying a revision that never was deployed would skip the chart's hooks that it still owes.
std::optional<int> revision_to_restore(const AppSummary& app, std::optional<int> ours);

// What the operator asks of a Client. Each call blocks the calling task, in whose thread the observer is
// called; cancelling that task stops the operation.
class AppClient {
 public:
  virtual ~AppClient() = default;

  virtual Result<ModuleCrds, Diagnostics> load_crds(const Module& module) = 0;
  virtual Result<Bundle, Diagnostics> load(const Source& source, const LoadOptions& options) = 0;
  virtual Result<AppSummary> history(const InspectOptions& options) = 0;
  virtual Outcome adopt(const AdoptOptions& options, const Observer& observer) = 0;
  virtual Outcome ensure_crds(Bundle crds, const ApplyOptions& options, const Observer& observer) = 0;
  virtual Outcome apply(Bundle bundle, const ApplyOptions& options, const Observer& observer) = 0;
  virtual Outcome rollback(int revision, const ApplyOptions& options, const Observer& observer) = 0;
  virtual Outcome remove(const DeleteOptions& options, const Observer& observer) = 0;
};

struct Applied {
  Diagnostics errors;
  std::optional<int> revision;
  std::set<GroupKind> kinds;
  std::size_t changes = 0;
};

enum class ChartHooks { Run, Skip };

// On behalf of one module.
class Apps {
 public:
  // `on_waiting` is told what the operation waits for.
  Apps(Context context, std::string module, std::function<void(std::string)> on_waiting)
      : context_(context), module_(std::move(module)), on_waiting_(std::move(on_waiting)) {}

  Applied ensure_crds(Bundle crds);

  // None if it has no objects.
  Result<std::optional<Bundle>, Diagnostics> render(const Module& module, const Json& values);

  // The Helm release of the module's name. Its record stays.
  Applied adopt();

  // Each object gets the label by which the operator watches it.
  Applied apply(Bundle bundle, ChartHooks hooks);
  Result<AppSummary> history();
  Applied reapply(int revision);
  Applied remove();

 private:
  Applied operate(const std::function<Outcome(const Observer&)>& operation);
  ApplyOptions apply_options() const;

  Context context_;
  std::string module_;
  std::function<void(std::string)> on_waiting_;
};

}  // namespace keelson::modules
