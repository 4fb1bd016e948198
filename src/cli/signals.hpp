#pragma once

#include <csignal>
#include <stop_token>
#include <thread>
#include <vector>

namespace keelson::cli {

// So that `keelson apply | head -1` loses output, not the rest of the install.
void survive_closed_pipes();

// Adds SIGHUP, unless it is ignored as under nohup: a signal that is waited for would arrive even then.
std::vector<int> with_hang_up(std::vector<int> signals);

// While one exists, the first SIGINT or SIGTERM requests a stop, and a second ends the process at once.
// Only one may exist at a time.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  // Its callbacks run on another thread.
  std::stop_token token() const { return source_.get_token(); }

 private:
  void listen();

  std::stop_source source_;
  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
  std::thread listener_;
};

}  // namespace keelson::cli
