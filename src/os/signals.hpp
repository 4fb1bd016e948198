#pragma once

#include <csignal>
#include <vector>

#include "os/descriptor.hpp"
#include "os/runtime.hpp"

namespace keelson::os {

// While it lives, these signals come to `wait` instead of acting on the process. Make it before any other
// thread starts. Signals belong to the program: the library never uses this.
class Signals {
 public:
  explicit Signals(Runtime& runtime, const std::vector<int>& numbers = {SIGINT, SIGTERM});
  ~Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;

  // Blocks the calling task, and returns the signal's number.
  int wait();

 private:
  Runtime& runtime_;
  sigset_t earlier_mask_{};
  Descriptor queue_;
};

}  // namespace keelson::os
