#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/limits.hpp"

namespace keelson::kube {

using OnLine = std::function<bool(std::string_view)>;

// Cuts a stream into lines, looking at each byte once however many pieces a line comes in.
class LineReader {
 public:
  explicit LineReader(const OnLine& on_line) : on_line_(on_line) {}

  // Takes the whole lines from the front of `unread`. False ends the stream.
  bool read(std::string& unread) {
    std::size_t start = 0;
    for (auto end = unread.find('\n', searched_); end != std::string::npos; end = unread.find('\n', start)) {
      if (end > start && !on_line_(std::string_view{unread}.substr(start, end - start))) return false;
      start = end + 1;
    }
    unread.erase(0, start);
    searched_ = unread.size();
    return !overflowed();
  }

  bool overflowed() const { return searched_ > limits::kWatchEvent; }

 private:
  const OnLine& on_line_;
  std::size_t searched_ = 0;
};

}  // namespace keelson::kube
