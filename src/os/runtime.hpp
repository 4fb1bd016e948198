#pragma once

#include <functional>
#include <memory>

#include "base/loop.hpp"

namespace keelson::os {

// A Loop in real time, whose tasks can wait for file descriptors. It belongs to one thread at a time.
class Runtime {
 public:
  Runtime();
  ~Runtime();

  Loop& loop();

  // These block the calling task. They also return on hang-up or error, which the next read or write reports.
  void wait_readable(int fd);
  void wait_writable(int fd);

  // The one call that is safe from another thread. `callback` runs on the loop's thread, and must not wait.
  void post(std::function<void()> callback);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace keelson::os
