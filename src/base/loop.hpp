#pragma once

#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "base/time.hpp"

namespace keelson {

// Where a Loop gets its time and its outside events: the operating system, or a test.
class Driver {
 public:
  virtual ~Driver() = default;
  virtual Instant now() const = 0;
  virtual WallTime wall_time() const = 0;

  // Delivers outside events, blocking until there is one or `until` has come.
  virtual void poll(std::optional<Instant> until) = 0;
};

// Thrown out of every wait in a cancelled task, to unwind it. Never catch it, nor `...`.
struct Cancelled {};

// Runs tasks on one thread, each on its own stack, switching only where one waits. So code that waits is
// written as plain blocking code, needs no locks, and runs unchanged in virtual time.
//
// The thread's own code counts as a task: when it waits, the others run.
class Loop {
 public:
  Loop(Driver& driver, unsigned seed);
  ~Loop();
  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  Instant now() const { return driver_.now(); }
  WallTime wall_time() const { return driver_.wall_time(); }
  std::mt19937_64& random() { return random_; }

  void sleep(Duration duration) { sleep_until(now() + duration); }
  void sleep_until(Instant time);

  // Runs clean-up that must finish even in a cancelled task.
  void shielded(const std::function<void()>& work);

 private:
  friend class Signal;
  friend class TaskGroup;
  struct Task;

  Task& start(std::function<void()> work, std::function<void()> on_end);
  void suspend(std::optional<Instant> until);
  void wake(Task& task);
  void cancel(Task& task);
  void run_until_woken();
  void resume(Task& task);

  Driver& driver_;
  std::mt19937_64 random_;
  std::unique_ptr<Task> root_;
  Task* current_;
  std::map<Task*, std::unique_ptr<Task>> tasks_;
  std::vector<std::unique_ptr<class Fiber>> spare_fibers_;
  std::deque<Task*> runnable_;
  std::multimap<Instant, Task*> timers_;
  std::exception_ptr escaped_;  // From a task; rethrown in the thread's own code.
};

// A condition variable for tasks. A Driver's callbacks may notify it too.
class Signal {
 public:
  explicit Signal(Loop& loop) : loop_(loop) {}
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;

  void notify_all();
  void notify_one();

  // False if the time came first.
  bool wait(std::optional<Instant> until = std::nullopt);
  bool wait(const std::function<bool()>& condition, std::optional<Instant> until = std::nullopt);

 private:
  struct Waiter {
    Loop::Task* task;
    bool notified = false;
  };
  Loop& loop_;
  std::list<Waiter*> waiters_;
};

// Owns tasks. They never outlive it: its destructor cancels them and waits. Declare it after what they use.
class TaskGroup {
 public:
  explicit TaskGroup(Loop& loop) : loop_(loop), ended_(loop) {}
  ~TaskGroup() { cancel_and_join(); }

  // The task first runs when the caller next waits.
  void spawn(std::function<void()> work);
  void join();
  void cancel_and_join();
  std::size_t size() const { return tasks_.size(); }

 private:
  Loop& loop_;
  Signal ended_;
  std::list<Loop::Task*> tasks_;
};

}  // namespace keelson
