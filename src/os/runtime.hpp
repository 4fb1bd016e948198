#pragma once

#include <cstdint>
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
  friend class Watcher;
  struct State;
  std::unique_ptr<State> state_;
};

// While it lives, `on_ready` is called whenever poll(2) reports something for the descriptor. That is for
// watching many descriptors from one task; the callback must not wait.
class Watcher {
 public:
  Watcher(Runtime& runtime, int fd, short events, std::function<void(short happened)> on_ready);
  ~Watcher();
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;

  // Ends the watching early. Unlike the destructor, this may be called from the callback.
  void stop();

 private:
  friend class Runtime;
  Runtime& runtime_;
  std::uint64_t id_;
  int fd_;
  short events_;
  std::function<void(short)> on_ready_;
};

}  // namespace keelson::os
