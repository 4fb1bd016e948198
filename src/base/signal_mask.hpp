#pragma once

#include <csignal>

namespace keelson {

// For this thread, and any thread or process that it starts. Returns the mask that it had before.
inline sigset_t block_all_signals() {
  sigset_t all{}, earlier{};
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &earlier);
  return earlier;
}

}  // namespace keelson
