#include "os/spawn.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>
#include <utility>

#include "base/signal_mask.hpp"
#include "base/text.hpp"

namespace keelson::os {
namespace {

// All that the child needs, made beforehand: between fork and exec it may not allocate.
struct Launch {
  Path program;
  std::vector<char*> arguments, variables;
  std::array<Descriptor, 3> streams;  // Unset for those that it inherits.
  Session session = Session::Ours;
  pid_t parent = ::getpid();
};

std::string our_search_path() { return environment("PATH").value_or("/usr/local/bin:/usr/bin:/bin"); }

std::vector<std::string> variables_for(const Command& command) {
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string variable = *entry;
    if (!command.environment.contains(variable.substr(0, variable.find('=')))) {
      variables.push_back(std::move(variable));
    }
  }
  for (const auto& [name, value] : command.environment) variables.push_back(format("{}={}", name, value));
  return variables;
}

std::vector<char*> pointers_to(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

bool open_pipe(Descriptor& reader, Descriptor& writer) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  reader = Descriptor{ends[0]};
  writer = Descriptor{ends[1]};
  return true;
}

// A file in memory rather than a pipe, so that there is no writer to block or to get SIGPIPE.
bool open_input(const Command& command, Descriptor& theirs) {
  if (command.inherit_input) return true;
  theirs = Descriptor{command.input.empty() ? ::open("/dev/null", O_RDONLY | O_CLOEXEC)
                                            : ::memfd_create("input", MFD_CLOEXEC)};
  if (!theirs || command.input.empty()) return static_cast<bool>(theirs);
  return ::pwrite(theirs.get(), command.input.data(), command.input.size(), 0) == std::ssize(command.input);
}

bool open_output(const Output& output, Descriptor& ours, Descriptor& theirs) {
  if (output.to == Output::To::Inherit) return true;
  if (output.to == Output::To::Capture) {
    return open_pipe(ours, theirs) && ::fcntl(ours.get(), F_SETFL, O_NONBLOCK) == 0;
  }
  theirs = Descriptor{::open(output.path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
  return static_cast<bool>(theirs);
}

// Returns only if it failed, with errno set.
void become(const Command& command, const Launch& launch) {
  // The parent may have died before the request took effect.
  if (command.die_with_parent && (::prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || ::getppid() != launch.parent))
    return;
  if (command.own_process_group && ::setpgid(0, 0) != 0) return;
  if (launch.session == Session::Own && ::setsid() < 0) return;
  int target = 0;
  for (const Descriptor& stream : launch.streams) {
    if (stream && (::dup2(stream.get(), target) < 0 || ::fcntl(target, F_SETFD, 0) != 0)) return;
    ++target;
  }
  if (!command.directory.empty() && ::chdir(command.directory.c_str()) != 0) return;

  // Ignored and blocked signals would survive the exec.
  for (int number = 1; number < NSIG; ++number) static_cast<void>(std::signal(number, SIG_DFL));
  sigset_t none{};
  sigemptyset(&none);
  ::pthread_sigmask(SIG_SETMASK, &none, nullptr);
  ::execve(launch.program.c_str(), launch.arguments.data(), launch.variables.data());
}

// The child's id, or an errno. A pipe that closes on exec brings the child's errno back.
Result<pid_t, std::error_code> fork_and_exec(const Command& command, const Launch& launch) {
  Descriptor verdict, report;
  if (!open_pipe(verdict, report)) return std::error_code{errno, std::generic_category()};
  const sigset_t earlier = block_all_signals();
  const pid_t pid = ::fork();
  if (pid == 0) {
    become(command, launch);
    const int number = errno;
    ::_exit(::write(report.get(), &number, sizeof number) < 0 ? 126 : 127);
  }
  int number = errno;
  report.close();
  const bool failed = pid < 0 || ::read(verdict.get(), &number, sizeof number) > 0;
  if (failed && pid > 0) ::waitpid(pid, nullptr, 0);
  ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
  if (failed) return std::error_code{number, std::generic_category()};
  return pid;
}

Diagnostic cannot_start(const Command& command, int number) {
  return {.code = "cannot-start-program",
          .message = format("cannot start {}: {}", command.program, describe_errno(number))};
}

std::optional<Path> as_program(const Path& candidate) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(candidate, ignored)) return std::nullopt;
  if (::access(candidate.c_str(), X_OK) != 0) return std::nullopt;
  return std::filesystem::absolute(candidate, ignored);
}

}  // namespace

std::optional<Path> find_program(std::string_view name) { return find_program(name, our_search_path()); }

std::optional<Path> find_program(std::string_view name, std::string_view search_path) {
  if (contains(name, "/")) return as_program(name);
  for (const std::string_view folder : split(search_path, ':')) {
    // An empty entry would mean the current folder, which may be anybody's checkout.
    if (folder.empty()) continue;
    if (auto program = as_program(Path{folder} / name)) return program;
  }
  return std::nullopt;
}

Result<Spawned> spawn(const Command& command, Session session) {
  const auto own_path = command.environment.find("PATH");
  const auto program = find_program(
      command.program, own_path != command.environment.end() ? own_path->second : our_search_path());
  if (!program) {
    const char* fault = contains(command.program, "/") ? "is not an executable file" : "is not on the PATH";
    return Diagnostic{.code = "program-not-found", .message = format("{} {}", command.program, fault)};
  }
  std::vector<std::string> arguments{command.program};
  arguments.insert(arguments.end(), command.arguments.begin(), command.arguments.end());
  std::vector<std::string> variables = variables_for(command);

  Launch launch{.program = *program,
                .arguments = pointers_to(arguments),
                .variables = pointers_to(variables),
                .session = session};
  Spawned spawned;
  if (!open_input(command, launch.streams[0]) || !open_output(command.out, spawned.out, launch.streams[1]) ||
      !open_output(command.err, spawned.err, launch.streams[2])) {
    return cannot_start(command, errno);
  }
  const auto pid = fork_and_exec(command, launch);
  if (!pid) return cannot_start(command, pid.error().value());
  spawned.pid = *pid;
  return spawned;
}

}  // namespace keelson::os
