#pragma once

#include <boost/context/fiber.hpp>
#include <cstddef>
#include <functional>

namespace keelson {

// A stack on which one piece of work after another can run and pause. Only Loop uses it.
class Fiber {
 public:
  Fiber();
  ~Fiber();

  // `work` must not throw.
  void assign(std::function<void()> work) { work_ = std::move(work); }
  bool is_idle() const { return !work_; }

  // From outside: runs the work until it pauses or ends.
  void resume();

  // From inside.
  void pause();

 private:
  struct Stack {
    const void* bottom = nullptr;
    std::size_t size = 0;
  };

  std::function<void()> work_;
  Stack own_stack_, callers_stack_;
  boost::context::fiber inside_, outside_;
};

}  // namespace keelson
