#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <utility>

#include "os/runtime.hpp"

namespace keelson::os {

// Brings a request to stop from any thread to a runtime's. `action` runs there, and must not wait. It never
// runs once this is destroyed, though the request may still be on its way.
class OnStop {
 public:
  OnStop(Runtime& runtime, const std::stop_token& stop, std::function<void()> action)
      : action_(std::make_shared<std::function<void()>>(std::move(action))),
        relay_(stop, [&runtime, weak = std::weak_ptr{action_}] {
          runtime.post([weak] {
            if (const auto wanted = weak.lock()) (*wanted)();
          });
        }) {}

 private:
  std::shared_ptr<std::function<void()>> action_;
  std::stop_callback<std::function<void()>> relay_;
};

}  // namespace keelson::os
