#include "cli/signals.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <future>

#include "report/console.hpp"

namespace keelson::cli {
namespace {

TEST(Interrupts, TheFirstRequestsAStop) {
  for (const int number : {SIGINT, SIGTERM}) {
    const Interrupts interrupts;
    std::promise<void> stopped;
    const std::stop_callback on_stop(interrupts.token(), [&] { stopped.set_value(); });
    EXPECT_FALSE(interrupts.token().stop_requested());
    raise(number);
    EXPECT_EQ(stopped.get_future().wait_for(std::chrono::minutes(1)), std::future_status::ready);
  }
}

TEST(InterruptsDeathTest, InsistingEndsTheProcess) {
  const auto insist = [] {
    const Interrupts interrupts;
    alarm(60);
    for (;;) raise(SIGINT);
  };
  EXPECT_EXIT(insist(), testing::KilledBySignal(SIGINT), "");
}

TEST(ClosedPipesDeathTest, DoNotEndTheProcess) {
  const auto write_to_nobody = [] {
    survive_closed_pipes();
    std::array<int, 2> ends{};
    if (pipe(ends.data()) != 0 || dup2(ends[1], STDOUT_FILENO) < 0) std::_Exit(1);
    close(ends[0]);
    report::standard_console().out.write("created\n");
    std::_Exit(0);
  };
  EXPECT_EXIT(write_to_nobody(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace keelson::cli
