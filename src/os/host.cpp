#include "os/host.hpp"

#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "os/files.hpp"

namespace keelson::os {

std::string host_name() {
  utsname names{};
  return ::uname(&names) == 0 ? static_cast<const char*>(names.nodename) : "";
}

std::string host_identity() {
  const auto boot = read_file("/proc/sys/kernel/random/boot_id");
  struct stat pid_namespace {};
  if (!boot || ::stat("/proc/self/ns/pid", &pid_namespace) != 0) return {};
  // The name tells apart virtual machines that were cloned from one snapshot.
  return sha256_hex(format("{} {} {}", host_name(), *boot, pid_namespace.st_ino)).substr(0, 16);
}

int process_id() { return ::getpid(); }

bool is_process_alive(int pid) {
  if (pid <= 0) return true;
  if (::kill(pid, 0) != 0 && errno == ESRCH) return false;
  const auto status = read_file(format("/proc/{}/status", pid));
  return !status || !contains(*status, "\nState:\tZ");
}

}  // namespace keelson::os
