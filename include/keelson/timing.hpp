#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "keelson/object_key.hpp"

namespace keelson {

// One link in the chain of work that decided how long a run took.
struct Stage {
  std::optional<ObjectKey> object;
  std::string activity;  // With an object, what it had to be: "ready". Without: "reading the cluster".
  std::chrono::milliseconds duration{};
};

// "Deployment shop/web to be ready", or the activity alone.
std::string to_string(const Stage& stage);

// Something that began and ended during an operation. It holds no object's content.
struct Span {
  // Later releases may add kinds.
  enum class Kind {
    Stage,    // On the critical path.
    Step,     // One object reaching one milestone.
    Wait,     // Within a step, for one reason.
    Request,  // One attempt.
    Watch,
  };

  Kind kind = Kind::Stage;
  std::string name;
  std::string detail;  // What a wait was for, or how a request ended.
  std::chrono::steady_clock::time_point start, end;
};

// Called when a span has ended, on the thread that runs the operation.
using Tracer = std::function<void(const Span&)>;

}  // namespace keelson
