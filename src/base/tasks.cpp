#include "base/tasks.hpp"

#include <algorithm>

namespace keelson {

void all_of(Loop& loop, const std::vector<Work>& works) {
  TaskGroup tasks{loop};
  for (const Work& work : works) tasks.spawn(std::cref(work));
  tasks.join();
}

std::size_t first_of(Loop& loop, const std::vector<Work>& works) {
  std::size_t winner = 0;
  Latch decided{loop};
  TaskGroup tasks{loop};
  for (std::size_t i = 0; i < works.size(); ++i) {
    tasks.spawn([&, i] {
      works[i]();
      if (!decided.is_set()) winner = i;
      decided.set();
    });
  }
  decided.wait();
  return winner;
}

bool within(Loop& loop, Duration limit, const Work& work) {
  Latch done{loop};
  TaskGroup tasks{loop};
  tasks.spawn([&] {
    work();
    done.set();
  });
  return done.wait(loop.now() + limit);
}

void for_each_index(Loop& loop, std::size_t count, const std::function<void(std::size_t)>& work,
                    std::size_t width) {
  std::size_t next = 0;
  const Work worker = [&] {
    while (next < count) work(next++);
  };
  all_of(loop, std::vector<Work>(std::min(count, width), worker));
}

Duration Backoff::next() {
  const Duration pause = next_ - next_ * static_cast<int>(loop_.random()() % 25) / 100;
  next_ = std::min(next_ * 3 / 2, longest_);
  return pause;
}

}  // namespace keelson
