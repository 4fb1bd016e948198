#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "base/loop.hpp"

namespace keelson {

using Work = std::function<void()>;

// Runs them all at once, and returns when all have ended.
void all_of(Loop& loop, const std::vector<Work>& works);

// Runs them all at once until one ends, cancels the others, and returns its index.
std::size_t first_of(Loop& loop, const std::vector<Work>& works);

// False if the work had to be cancelled.
bool within(Loop& loop, Duration limit, const Work& work);

// Calls work(0) ... work(count - 1), at most `width` at once.
void for_each_index(Loop& loop, std::size_t count, const std::function<void(std::size_t)>& work,
                    std::size_t width = 128);

// Something that happens once, and that any number of tasks can wait for.
class Latch {
 public:
  explicit Latch(Loop& loop) : changed_(loop) {}

  void set() {
    is_set_ = true;
    changed_.notify_all();
  }
  bool is_set() const { return is_set_; }
  bool wait(std::optional<Instant> until = std::nullopt) {
    return changed_.wait([this] { return is_set_; }, until);
  }

 private:
  Signal changed_;
  bool is_set_ = false;
};

// Pauses that grow by half each time, with jitter so that many retries do not march in step.
class Backoff {
 public:
  Backoff(Loop& loop, Duration first, Duration longest) : loop_(loop), next_(first), longest_(longest) {}

  Duration next();
  void pause() { loop_.sleep(next()); }

 private:
  Loop& loop_;
  Duration next_, longest_;
};

}  // namespace keelson
