#include "base/loop.hpp"

#include <utility>

#include "base/fiber.hpp"
#include "base/scope_exit.hpp"

namespace keelson {

struct Loop::Task {
  std::unique_ptr<Fiber> fiber;  // None for the thread's own code, or before the first run.
  std::function<void()> work, on_end;
  std::optional<std::multimap<Instant, Task*>::iterator> timer;
  bool suspended = false;
  bool cancelled = false;
  int shields = 0;
};

Loop::Loop(Driver& driver, unsigned seed)
    : driver_(driver), random_(seed), root_(std::make_unique<Task>()), current_(root_.get()) {}

Loop::~Loop() = default;

void Loop::sleep_until(Instant time) {
  do {
    suspend(time);
  } while (now() < time);
}

void Loop::shielded(const std::function<void()>& work) {
  Task& task = *current_;
  ++task.shields;
  const ScopeExit lower{[&] { --task.shields; }};
  work();
}

Loop::Task& Loop::start(std::function<void()> work, std::function<void()> on_end) {
  auto owned = std::make_unique<Task>(Task{.work = std::move(work), .on_end = std::move(on_end)});
  Task& task = *owned;
  tasks_.emplace(&task, std::move(owned));
  runnable_.push_back(&task);
  return task;
}

void Loop::suspend(std::optional<Instant> until) {
  Task& task = *current_;
  const auto throw_if_due = [&] {
    if (task.shields > 0) return;
    if (task.cancelled) throw Cancelled{};
    if (&task == root_.get() && escaped_) std::rethrow_exception(std::exchange(escaped_, nullptr));
  };
  throw_if_due();
  task.suspended = true;
  if (until) task.timer = timers_.emplace(*until, &task);
  if (&task == root_.get()) {
    run_until_woken();
  } else {
    task.fiber->pause();
  }
  throw_if_due();
}

void Loop::wake(Task& task) {
  if (!std::exchange(task.suspended, false)) return;
  if (task.timer) timers_.erase(*std::exchange(task.timer, std::nullopt));
  if (&task != root_.get()) runnable_.push_back(&task);
}

void Loop::cancel(Task& task) {
  task.cancelled = true;
  if (task.shields == 0) wake(task);
}

void Loop::run_until_woken() {
  for (;;) {
    // Only those runnable now, so that busy tasks cannot starve the driver.
    for (auto turns = runnable_.size(); turns > 0; --turns) {
      Task* task = runnable_.front();
      runnable_.pop_front();
      resume(*task);
    }
    if (!root_->suspended) return;
    const auto next_timer = timers_.empty() ? std::nullopt : std::optional{timers_.begin()->first};
    driver_.poll(runnable_.empty() ? next_timer : now());
    for (const Instant time = now(); !timers_.empty() && timers_.begin()->first <= time;) {
      wake(*timers_.begin()->second);
    }
  }
}

void Loop::resume(Task& task) {
  if (!task.fiber) {
    if (spare_fibers_.empty()) spare_fibers_.push_back(std::make_unique<Fiber>());
    task.fiber = std::move(spare_fibers_.back());
    spare_fibers_.pop_back();
    task.fiber->assign([this, &task] {
      try {
        // Taken out, so that what it captured is destroyed here, where a destructor may wait.
        if (const auto work = std::exchange(task.work, nullptr); !task.cancelled) work();
      } catch (const Cancelled&) {  // NOLINT(bugprone-empty-catch): unwinding was the point
      } catch (const std::exception&) {
        if (!escaped_) escaped_ = std::current_exception();
        wake(*root_);
      }
    });
  }
  current_ = &task;
  task.fiber->resume();
  current_ = root_.get();
  if (!task.fiber->is_idle()) return;
  spare_fibers_.push_back(std::move(task.fiber));
  task.on_end();
  tasks_.erase(&task);
}

void Signal::notify_one() {
  if (waiters_.empty()) return;
  waiters_.front()->notified = true;
  loop_.wake(*waiters_.front()->task);
  waiters_.pop_front();
}

void Signal::notify_all() {
  while (!waiters_.empty()) notify_one();
}

bool Signal::wait(std::optional<Instant> until) {
  Waiter waiter{loop_.current_};
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  const ScopeExit leave{[&] {
    if (!waiter.notified) waiters_.erase(place);
  }};
  do {
    loop_.suspend(until);
  } while (!waiter.notified && (!until || loop_.now() < *until));
  return waiter.notified;
}

bool Signal::wait(const std::function<bool()>& condition, std::optional<Instant> until) {
  while (!condition()) {
    if (!wait(until)) return condition();
  }
  return true;
}

void TaskGroup::spawn(std::function<void()> work) {
  const auto place = tasks_.emplace(tasks_.end());
  *place = &loop_.start(std::move(work), [this, place] {
    tasks_.erase(place);
    ended_.notify_all();
  });
}

void TaskGroup::join() {
  ended_.wait([this] { return tasks_.empty(); });
}

void TaskGroup::cancel_and_join() {
  if (tasks_.empty()) return;
  // Again after each end, since a task that is cleaning up may have spawned another.
  loop_.shielded([this] {
    while (!tasks_.empty()) {
      for (Loop::Task* task : tasks_) loop_.cancel(*task);
      ended_.wait();
    }
  });
}

}  // namespace keelson
