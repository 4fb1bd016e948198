#include "os/runtime.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>
#include <random>
#include <system_error>
#include <utility>
#include <vector>

#include "os/descriptor.hpp"

namespace keelson::os {
namespace {

timespec to_timespec(Duration duration) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(duration);
  return {.tv_sec = seconds.count(), .tv_nsec = (duration - seconds).count()};
}

void wait_for_event(Runtime& runtime, int fd, short event) {
  Signal ready{runtime.loop()};
  const Watcher watcher{runtime, fd, event, [&](short) { ready.notify_all(); }};
  ready.wait();
}

}  // namespace

// poll(2) rather than epoll: HTTP/2 keeps descriptors few, and poll takes regular files too.
struct Runtime::State final : Driver {
  Instant now() const override { return std::chrono::steady_clock::now(); }
  WallTime wall_time() const override { return std::chrono::system_clock::now(); }

  void poll(std::optional<Instant> until) override {
    polled.clear();
    polled_ids.clear();
    for (const auto& [id, watcher] : watchers) {
      polled.push_back({.fd = watcher->fd_, .events = watcher->events_, .revents = 0});
      polled_ids.push_back(id);
    }
    polled.push_back({.fd = doorbell.get(), .events = POLLIN, .revents = 0});

    const timespec patience = to_timespec(until ? std::max(*until - now(), Duration::zero()) : Duration{});
    if (::ppoll(polled.data(), polled.size(), until ? &patience : nullptr, nullptr) < 0) {
      if (errno == EINTR) return;
      throw std::system_error(errno, std::generic_category(), "poll");
    }
    for (std::size_t i = 0; i < polled_ids.size(); ++i) {
      if (polled[i].revents == 0) continue;
      // Looked up afresh, since an earlier callback may have ended this watcher.
      if (const auto found = watchers.find(polled_ids[i]); found != watchers.end()) {
        found->second->on_ready_(polled[i].revents);
      }
    }
    if (polled.back().revents != 0) run_posted();
  }

  void run_posted() {
    eventfd_t rings = 0;
    ::eventfd_read(doorbell.get(), &rings);
    std::vector<std::function<void()>> due;
    {
      const std::scoped_lock lock{posted_mutex};
      due.swap(posted);
    }
    for (const auto& callback : due) callback();
  }

  std::map<std::uint64_t, Watcher*> watchers;
  std::uint64_t next_id = 0;
  std::vector<pollfd> polled;
  std::vector<std::uint64_t> polled_ids;

  Descriptor doorbell{::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
  std::mutex posted_mutex;
  std::vector<std::function<void()>> posted;

  Loop loop{*this, std::random_device{}()};
};

Runtime::Runtime() : state_(std::make_unique<State>()) {
  if (!state_->doorbell) throw std::system_error(errno, std::generic_category(), "eventfd");
}

Runtime::~Runtime() = default;

Loop& Runtime::loop() { return state_->loop; }

void Runtime::wait_readable(int fd) { wait_for_event(*this, fd, POLLIN); }

void Runtime::wait_writable(int fd) { wait_for_event(*this, fd, POLLOUT); }

void Runtime::post(std::function<void()> callback) {
  const std::scoped_lock lock{state_->posted_mutex};
  state_->posted.push_back(std::move(callback));
  ::eventfd_write(state_->doorbell.get(), 1);
}

Watcher::Watcher(Runtime& runtime, int fd, short events, std::function<void(short)> on_ready)
    : runtime_(runtime),
      id_(runtime.state_->next_id++),
      fd_(fd),
      events_(events),
      on_ready_(std::move(on_ready)) {
  runtime_.state_->watchers.emplace(id_, this);
}

Watcher::~Watcher() { stop(); }

void Watcher::stop() { runtime_.state_->watchers.erase(id_); }

}  // namespace keelson::os
