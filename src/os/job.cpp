#include "os/job.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <utility>

#include "base/signal_mask.hpp"
#include "base/text.hpp"
#include "os/spawn.hpp"

namespace keelson::os {
namespace {

struct GuardOrder {
  std::int64_t group = 0;
  Instant deadline = Instant::max();
};

// The whole life of the guard. It is forked from a process with threads, so it makes only system calls.
[[noreturn]] void stand_guard(int link) {
  block_all_signals();
  ::setsid();  // Whoever kills its parent's group must not reach it.
  ::prctl(PR_SET_NAME, "run-guard");
  ::dup2(link, STDIN_FILENO);
  ::syscall(SYS_close_range, STDOUT_FILENO, ~0U, 0);

  GuardOrder order;
  for (;;) {
    const Duration left = std::clamp<Duration>(order.deadline - std::chrono::steady_clock::now(), 0s, 1h);
    pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
    const int ready =
        ::poll(&input, 1, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(left).count()));
    if (ready == 0 && left == 0s) break;
    if (ready > 0 && ::recv(STDIN_FILENO, &order, sizeof order, 0) <= 0) break;
  }
  if (order.group > 0) ::kill(-static_cast<pid_t>(order.group), SIGKILL);
  ::_exit(0);
}

Diagnostic cannot_guard(const Command& command) {
  const int number = errno;
  return {
      .code = "cannot-start-program",
      .message = format("cannot start a process to guard {}: {}", command.program, describe_errno(number))};
}

}  // namespace

void collect_children(const std::function<void(int, int)>& on_end) {
  int status = 0;
  for (pid_t pid = 0; (pid = ::waitpid(-1, &status, WNOHANG | __WNOTHREAD)) > 0;) {
    if (on_end) on_end(pid, WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
  }
}

Job::Job(Runtime& runtime)
    : loop_(runtime.loop()), child_ended_(runtime, {SIGCHLD}), collected_(loop_), collector_(loop_) {
  // If it was inherited as ignored, the kernel would throw exit codes away.
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  collector_.spawn([this] {
    for (;; child_ended_.wait()) collect();
  });
}

Result<std::unique_ptr<Job>> Job::start(Runtime& runtime, Command command, std::optional<Instant> deadline) {
  auto job = std::make_unique<Job>(runtime);
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return cannot_guard(command);
  job->guard_link_ = Descriptor{ends[0]};
  const Descriptor far_end{ends[1]};
  job->guard_ = ::fork();
  if (job->guard_ < 0) return cannot_guard(command);
  if (job->guard_ == 0) {
    job->guard_link_.close();
    stand_guard(far_end.get());
  }

  command.die_with_parent = true;
  const auto spawned = spawn(command, Session::Own);
  if (!spawned) return spawned.error();
  job->group_ = spawned->pid;
  job->set_deadline(deadline.value_or(Instant::max()));
  return job;
}

Job::~Job() {
  signal_group(SIGKILL);
  if (guard_ <= 0) return;
  ::kill(guard_, SIGKILL);
  ::waitpid(guard_, nullptr, 0);
}

void Job::signal_command(int number) const {
  if (group_ > 0 && !code_) ::kill(group_, number);
}

void Job::signal_group(int number) const {
  if (group_ > 0) ::kill(-group_, number);
}

void Job::set_deadline(Instant deadline) const {
  const GuardOrder order{group_, deadline};
  ::send(guard_link_.get(), &order, sizeof order, MSG_NOSIGNAL | MSG_DONTWAIT);
}

void Job::collect() {
  collect_children([this](int pid, int code) {
    if (pid == guard_) guard_ = 0;
    if (pid == group_) code_ = code;
  });
  collected_.notify_all();
}

bool Job::has_members() {
  if (group_ > 0 && ::kill(-group_, 0) != 0 && errno == ESRCH) group_ = 0;
  return group_ > 0;
}

int Job::wait() {
  collected_.wait([this] { return code_.has_value(); });
  return code_.value_or(0);
}

bool Job::wait_for_group(Instant until) {
  // Nothing tells us of a member that has another parent.
  while (has_members() && loop_.now() < until) collected_.wait(std::min(until, loop_.now() + 50ms));
  return !has_members();
}

}  // namespace keelson::os
