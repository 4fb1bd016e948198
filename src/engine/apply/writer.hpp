#pragma once

#include <map>
#include <set>

#include "cluster/tracker.hpp"
#include "engine/plan/apply_state.hpp"
#include "engine/run/scheduler.hpp"
#include "engine/webhooks/webhook_waits.hpp"

namespace keelson::engine {

// Whether nobody else has written the object, its status aside.
bool is_only_ours(const Json& live, std::string_view manager);

// What is sent for an object: its manifest with the app's label, less the fields that others set.
Json body_to_send(Json manifest, const ObjectPlan& planned, const Json& live, const ApplyPolicy& policy);

// Gets objects accepted by the server, seeing each through conflicts, immutable fields and passing refusals.
class Writer {
 public:
  Writer(ApplyContext& apply, WebhookWaits& webhooks) : apply_(apply), webhooks_(webhooks) {}

  // Applies `manifest` as the object, and updates its state.
  Result<Action, StepFailure> write(ObjectId id, const Json& manifest, StepContext& context);

 private:
  class Attempts;

  ApplyContext& apply_;
  WebhookWaits& webhooks_;
  std::set<GroupKind> changed_schemas_;
  std::map<GroupKind, std::size_t> created_;
  bool changed_rights_ = false;
  std::optional<Instant> last_change_;
};

}  // namespace keelson::engine
