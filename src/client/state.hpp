#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "keelson/client.hpp"
#include "kube/connect.hpp"
#include "manifest/reader.hpp"
#include "ops/preview/review.hpp"
#include "ops/session.hpp"
#include "os/runtime.hpp"

namespace keelson {

struct Bundle::Contents {
  Objects objects;
  Diagnostics warnings;
  Provenance provenance;

  Input take() { return {std::move(objects), std::move(provenance)}; }
};

// Which cluster a plan is for.
struct ClusterIdentity {
  std::string id;  // Empty if it may not be read.
  std::string server, context;
};

struct SavedPlan::Contents {
  ClusterIdentity cluster;
  ops::ReviewedRun run;
  Diff diff;
};

// A bundle, unless any of the diagnostics is an error.
Result<Bundle, Diagnostics> make_bundle(Manifests manifests);

// As Bundle::load. With `started`, it keeps to `options.timeout`, counted from then.
Result<Bundle, Diagnostics> load_in_time(const Inputs& inputs, const LoadOptions& options,
                                         std::optional<Instant> started);

// For what would print the bundle, or write it to files: an error if SOPS input has gone into it.
Result<> refuse_decrypted(const Bundle& bundle, std::string_view help);

// This process, as the holder of a Lease.
app::Holder make_holder(Loop& loop);

struct Client::State {
  os::Runtime runtime;
  Connection connection;
  kube::Connected connected;
  bool is_cluster_confirmed = false;  // As the one that `connection.cluster_id` names.

  // Runs one operation on the real cluster, under the caller's control.
  Outcome operate(Duration timeout, const Control& control,
                  const std::function<void(const ops::Session&)>& operation);

  // Runs a preview whose result can be applied later.
  Review review(const ApplyOptions& options, const Control& control,
                const std::function<ops::Reviewed(const ops::Session&)>& preview);

  // As operate(), unless the app's record holds another environment. A bundle brings its own, and needs no
  // check.
  Outcome operate_on(const AppName& app, Duration timeout, const Control& control,
                     const std::function<void(const ops::Session&)>& operation);
};

}  // namespace keelson
