#pragma once

#include <cstddef>
#include <vector>

#include "check/subject.hpp"

namespace keelson::check {

// What one run of kubectl applies. It goes through a file in order, so only a wait needs another stage.
struct Stage {
  ObjectIds objects;             // In the order in which they are applied.
  ObjectIds awaited;             // Of earlier stages, to be ready before this one.
  ObjectIds webhooks;            // Configurations that must be in force before it.
  bool needs_probe = false;      // It needs something that only a request can show: an answer, or a kind.
  ObjectIds deleted_beforehand;  // Webhook configurations and the like, which would stop its removal.
};

// As few as the order allows. They are applied first to last, and deleted last to first.
std::vector<Stage> stages_of(const Subject& subject);

}  // namespace keelson::check
