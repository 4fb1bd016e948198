#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.hpp"
#include "base/time.hpp"

namespace keelson::sandbox {

inline constexpr std::string_view kScriptPrefix = "sandbox.keelson.dev/";

enum class Behavior { Run, Complete, NeverReady, CrashLoop, Fail, PullFailure, Unschedulable };

// How a Pod answers the API server for the Services that select it.
struct BackendScript {
  Duration answer_delay{};             // From being ready to answering.
  std::optional<std::string> denial;   // Admission is refused with these words.
  std::string label_key, label_value;  // What a mutating webhook adds.
  bool operator==(const BackendScript&) const = default;
};

// What a Pod does in place of running its images. docs/sandbox.md lists the annotations.
struct PodScript {
  Behavior behavior = Behavior::Run;
  std::string container;  // The one that misbehaves and has the logs.
  std::string logs;
  int exit_code = 1;
  std::optional<int> crashes;  // After this many, a crash loop is over.
  std::optional<Duration> start_delay;
  Duration restart_delay = 1s;
  Duration stop_delay{};
  bool strict_mounts = false;  // Wait for every Secret and ConfigMap, as a kubelet does.
  BackendScript backend;
  bool operator==(const PodScript&) const = default;
};

Result<PodScript> script_of(const Json& pod);

// Whether a claim, load balancer or custom resource asks the stand-ins to leave it alone.
bool is_held_back(const Json& object);

}  // namespace keelson::sandbox
