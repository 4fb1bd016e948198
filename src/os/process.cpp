#include "os/process.hpp"

#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <utility>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "os/spawn.hpp"

namespace keelson::os {

struct Child::State {
  State(Runtime& owner, const Command& command, Spawned spawned)
      : runtime(owner),
        process(std::move(spawned)),
        leads_group(command.own_process_group),
        capture_limit(command.capture_limit),
        pidfd(static_cast<int>(::syscall(SYS_pidfd_open, process.pid, 0))) {
    capture(process.out, exit.out, out_watcher);
    capture(process.err, exit.err, err_watcher);
  }

  ~State() {
    if (ended) return;
    signal(SIGKILL);
    while (::waitpid(process.pid, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  void signal(int number) const {
    if (!ended) ::kill(leads_group ? -process.pid : process.pid, number);
  }

  void capture(Descriptor& pipe, std::string& text, std::optional<Watcher>& watcher) {
    if (pipe) watcher.emplace(runtime, pipe.get(), POLLIN, [&, this](short) { drain(pipe, text); });
  }

  void drain(Descriptor& pipe, std::string& text) {
    std::array<char, 16384> buffer{};
    while (pipe) {
      const ssize_t count = ::read(pipe.get(), buffer.data(), buffer.size());
      if (count < 0 && (errno == EAGAIN || errno == EINTR)) return;
      if (count > 0) text.append(buffer.data(), static_cast<std::size_t>(count));
      if (text.size() > capture_limit) {
        exit.overflowed = capture_limit;
        signal(SIGKILL);
      }
      if (count <= 0 || exit.overflowed) {
        (&pipe == &process.out ? out_watcher : err_watcher)->stop();
        pipe.close();
      }
    }
  }

  bool has_ended() {
    if (ended) return true;
    int status = 0;
    const pid_t collected = ::waitpid(process.pid, &status, WNOHANG);
    if (collected == 0) return false;
    ended = true;
    exit.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    exit.code = exit.signal != 0 ? 128 + exit.signal : WEXITSTATUS(status);
    // Not to the pipes' end: a daemon that it started, a browser say, may hold them open for ever.
    drain(process.out, exit.out);
    drain(process.err, exit.err);
    out_watcher.reset();
    err_watcher.reset();
    return true;
  }

  Runtime& runtime;
  Spawned process;
  bool leads_group;
  std::size_t capture_limit;
  Descriptor pidfd;  // Unset before Linux 5.3, and where a container forbids the call.
  std::optional<Watcher> out_watcher, err_watcher;
  Exit exit;
  bool ended = false;
};

Result<Child> Child::start(Runtime& runtime, const Command& command) {
  auto spawned = spawn(command);
  if (!spawned) return spawned.error();
  return Child{std::make_unique<State>(runtime, command, std::move(*spawned))};
}

Child::Child(std::unique_ptr<State> state) : state_(std::move(state)) {}
Child::Child(Child&&) noexcept = default;
Child& Child::operator=(Child&&) noexcept = default;
Child::~Child() = default;

int Child::pid() const { return state_->process.pid; }

bool Child::is_running() { return !state_->has_ended(); }

void Child::signal(int number) { state_->signal(number); }

const Exit& Child::wait() {
  Backoff polling{state_->runtime.loop(), 1ms, 50ms};
  while (!state_->has_ended()) {
    if (state_->pidfd) {
      state_->runtime.wait_readable(state_->pidfd.get());
    } else {
      polling.pause();
    }
  }
  return state_->exit;
}

const Exit& Child::stop(Duration grace) {
  signal(SIGTERM);
  if (!within(state_->runtime.loop(), grace, [this] { wait(); })) signal(SIGKILL);
  return wait();
}

Result<Exit> run(Runtime& runtime, const Command& command) {
  auto child = Child::start(runtime, command);
  if (!child) return child.error();
  return child->wait();
}

std::string to_string(const Exit& exit) {
  if (exit.overflowed) return "wrote more than the limit of " + describe_size(*exit.overflowed);
  if (exit.signal != 0) return format("was ended by signal {}", exit.signal);
  return format("exited with status {}", exit.code);
}

}  // namespace keelson::os
