#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/tasks.hpp"
#include "os/descriptor.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

namespace keelson::os {

// Collects the calling thread's children that have ended, and tells `on_end` each one's id and exit code.
// Orphans come to the main thread. Other threads' children, such as credential plugins, are left to them.
void collect_children(const std::function<void(int pid, int code)>& on_end = {});

// A command and its process group, none of which outlives this object, or this process however it ends.
//
// The process adopts and collects every orphan, as an init does. So this is for a program's main thread,
// which must start no other children, and all its other threads must block SIGCHLD.
class Job {
 public:
  static Result<std::unique_ptr<Job>> start(Runtime& runtime, Command command,
                                            std::optional<Instant> deadline = std::nullopt);
  explicit Job(Runtime& runtime);
  ~Job();

  void signal_command(int number) const;
  void signal_group(int number) const;

  // Moves the time at which the group is killed. That happens even if this process is suspended or stuck.
  void set_deadline(Instant deadline) const;

  // The command's exit code, as a shell gives it. Others of its group may remain.
  int wait();

  // Whether the whole group had ended by then.
  bool wait_for_group(Instant until);

 private:
  void collect();
  bool has_members();

  Loop& loop_;
  Signals child_ended_;
  Descriptor guard_link_;
  int guard_ = 0;  // A process that kills the group at the deadline, or when the link closes.
  int group_ = 0;  // Also the command's id. 0 once the group is gone, since ids are reused.
  std::optional<int> code_;
  Signal collected_;
  TaskGroup collector_;
};

}  // namespace keelson::os
