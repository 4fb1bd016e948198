#include "base/fiber.hpp"

#include <cxxabi.h>

#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstring>
#include <utility>

// Null unless AddressSanitizer is linked in, which must be told when the stack changes.
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
[[gnu::weak]] void __sanitizer_start_switch_fiber(void** saved, const void* bottom, std::size_t size);
[[gnu::weak]] void __sanitizer_finish_switch_fiber(void* saved, const void** bottom, std::size_t* size);
[[gnu::weak]] void __asan_unpoison_memory_region(const volatile void* start, std::size_t size);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
}

namespace keelson {
namespace {

// Pages are only committed once touched.
constexpr std::size_t kStackBytes = std::size_t{2} << 20;

bool under_sanitizer() { return __sanitizer_start_switch_fiber != nullptr; }

// The C++ runtime tracks exceptions in flight per thread, but a task can pause while it unwinds.
class ExceptionsSetAside {
 public:
  ExceptionsSetAside() {
    std::memcpy(&saved_, abi::__cxa_get_globals(), sizeof saved_);
    std::memset(abi::__cxa_get_globals(), 0, sizeof saved_);
  }
  ~ExceptionsSetAside() { std::memcpy(abi::__cxa_get_globals(), &saved_, sizeof saved_); }

 private:
  struct {
    void* caught;
    unsigned uncaught;
  } saved_{};
};

}  // namespace

Fiber::Fiber() {
  boost::context::protected_fixedsize_stack allocator{kStackBytes};
  const auto stack = allocator.allocate();
  own_stack_ = {static_cast<char*>(stack.sp) - stack.size, stack.size};
  if (under_sanitizer()) __asan_unpoison_memory_region(own_stack_.bottom, own_stack_.size);
  const auto body = [this](boost::context::fiber&& caller) {
    if (under_sanitizer())
      __sanitizer_finish_switch_fiber(nullptr, &callers_stack_.bottom, &callers_stack_.size);
    outside_ = std::move(caller);
    while (work_) {
      work_();
      work_ = nullptr;
      pause();
    }
    if (under_sanitizer())
      __sanitizer_start_switch_fiber(nullptr, callers_stack_.bottom, callers_stack_.size);
    return std::move(outside_);
  };
  inside_ = {std::allocator_arg, boost::context::preallocated{stack.sp, stack.size, stack}, allocator, body};
}

// Resumed without work, the fiber ends and frees its stack.
Fiber::~Fiber() {
  if (is_idle()) resume();
}

void Fiber::resume() {
  const ExceptionsSetAside aside;
  void* saved = nullptr;
  if (under_sanitizer()) __sanitizer_start_switch_fiber(&saved, own_stack_.bottom, own_stack_.size);
  inside_ = std::move(inside_).resume();
  if (under_sanitizer()) __sanitizer_finish_switch_fiber(saved, nullptr, nullptr);
}

void Fiber::pause() {
  const ExceptionsSetAside aside;
  void* saved = nullptr;
  if (under_sanitizer()) __sanitizer_start_switch_fiber(&saved, callers_stack_.bottom, callers_stack_.size);
  outside_ = std::move(outside_).resume();
  if (under_sanitizer()) __sanitizer_finish_switch_fiber(saved, &callers_stack_.bottom, &callers_stack_.size);
}

}  // namespace keelson
