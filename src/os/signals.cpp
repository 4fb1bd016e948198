#include "os/signals.hpp"

#include <sys/signalfd.h>

#include <cerrno>
#include <optional>
#include <system_error>

namespace keelson::os {
namespace {

std::optional<int> take_signal(const Descriptor& queue) {
  signalfd_siginfo info{};
  if (::read(queue.get(), &info, sizeof info) != sizeof info) return std::nullopt;
  return static_cast<int>(info.ssi_signo);
}

}  // namespace

Signals::Signals(Runtime& runtime, const std::vector<int>& numbers) : runtime_(runtime) {
  sigset_t wanted{};
  sigemptyset(&wanted);
  for (const int number : numbers) sigaddset(&wanted, number);
  queue_ = Descriptor{::signalfd(-1, &wanted, SFD_CLOEXEC | SFD_NONBLOCK)};
  if (!queue_) throw std::system_error(errno, std::generic_category(), "signalfd");
  ::pthread_sigmask(SIG_BLOCK, &wanted, &earlier_mask_);
}

Signals::~Signals() {
  // One left pending would end the process the moment it is unblocked.
  while (take_signal(queue_)) {
  }
  ::pthread_sigmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

int Signals::wait() {
  for (;;) {
    if (const auto number = take_signal(queue_)) return *number;
    runtime_.wait_readable(queue_.get());
  }
}

}  // namespace keelson::os
