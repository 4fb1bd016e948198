#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.hpp"

namespace keelson::health {

enum class State {
  Ready,
  Unverified,  // It reports nothing to judge by, so it counts as ready.
  Progressing,
  Failed,  // Waiting longer will not help.
};

struct Health {
  State state = State::Progressing;
  std::string reason;  // "1 of 3 replicas available"

  bool counts_as_ready() const { return state == State::Ready || state == State::Unverified; }
};

// The user's own test of readiness, for one kind or one object.
struct WaitFor {
  std::string kind;  // Any case; with its group or without.
  std::string name;  // Empty for every object of the kind.
  std::string test;  // "condition=Ready", "condition=Synced=False" or "jsonpath={.status.phase}=Running"
};

// "KIND[.GROUP][/NAME]:TEST", as --wait-for takes it. The annotation keelson.dev/wait-for holds a TEST alone.
Result<WaitFor> parse_wait_for(std::string_view text);

// What the object itself cannot tell.
struct Circumstances {
  std::vector<WaitFor> wait_for;
  bool claim_binds_on_first_use = false;  // Its StorageClass waits for a consumer.
  int pods_on_nodes_down_already = 0;     // Of a DaemonSet.
  bool overdue_already = false;           // is_overdue held before this run, which may be the cure.
};

// `live` is a whole object as the server returns it, apiVersion and kind included.
Health assess(const Json& live, const Circumstances& circumstances = {});

// Whether a Deployment's rollout has passed its progress deadline.
bool is_overdue(const Json& live);

// False if an object is ready by merely existing, so that its metadata is all that need be fetched.
bool depends_on_status(const Object& manifest, const std::vector<WaitFor>& wait_for);

}  // namespace keelson::health
