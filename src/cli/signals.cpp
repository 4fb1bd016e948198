#include "cli/signals.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <string_view>

namespace keelson::cli {
namespace {

// `timeout` signals its child and then its whole group. That is one request, not two.
constexpr std::chrono::milliseconds kEchoWindow{100};

// A handler can reach only globals, and can safely do little more than post a semaphore.
sem_t signal_arrived;
std::atomic<int> latest_signal;  // 0 tells the listener to return.

void note_signal(int number) {
  const int saved = errno;
  latest_signal = number;
  sem_post(&signal_arrived);
  errno = saved;
}

int await_signal() {
  while (sem_wait(&signal_arrived) != 0 && errno == EINTR) {
  }
  return latest_signal;
}

void handle_signal(int number, void (*handler)(int), struct sigaction* earlier = nullptr) {
  struct sigaction action {};
  action.sa_handler = handler;
  action.sa_flags = SA_RESTART;
  sigaction(number, &action, earlier);
}

// Progress never hides the cursor or changes modes, so colour is all that there is to restore.
void die_of(int number) {
  constexpr std::string_view kReset = "\x1b[0m\n";
  if (isatty(STDERR_FILENO) != 0) {
    [[maybe_unused]] const auto written = write(STDERR_FILENO, kReset.data(), kReset.size());
  }
  handle_signal(number, SIG_DFL);
  raise(number);
  _exit(128 + number);  // As process 1 of a container, the default action is to carry on.
}

}  // namespace

// A handler rather than SIG_IGN, which the programs that we start would inherit.
void survive_closed_pipes() {
  handle_signal(SIGPIPE, [](int) {});
}

std::vector<int> with_hang_up(std::vector<int> signals) {
  struct sigaction on_hang_up {};
  sigaction(SIGHUP, nullptr, &on_hang_up);
  if (on_hang_up.sa_handler != SIG_IGN) signals.push_back(SIGHUP);
  return signals;
}

Interrupts::Interrupts() {
  sem_init(&signal_arrived, 0, 0);
  handle_signal(SIGINT, note_signal, &earlier_interrupt_);
  handle_signal(SIGTERM, note_signal, &earlier_terminate_);
  listener_ = std::thread([this] { listen(); });
}

Interrupts::~Interrupts() {
  sigaction(SIGINT, &earlier_interrupt_, nullptr);
  sigaction(SIGTERM, &earlier_terminate_, nullptr);
  note_signal(0);
  listener_.join();
  sem_destroy(&signal_arrived);
}

void Interrupts::listen() {
  if (await_signal() == 0) return;
  const auto first = std::chrono::steady_clock::now();
  source_.request_stop();
  while (const int number = await_signal()) {
    if (std::chrono::steady_clock::now() - first > kEchoWindow) die_of(number);
  }
}

}  // namespace keelson::cli
