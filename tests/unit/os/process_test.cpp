#include "os/process.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <optional>
#include <thread>

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "os/host.hpp"
#include "os/signals.hpp"

namespace keelson::os {
namespace {

struct Process : testing::Test {
  Command script(const std::string& text) const {
    return {.program = "sh", .arguments = {"-c", text}, .directory = folder.path()};
  }

  // A script tells that it has got somewhere by writing to this pipe.
  std::string make_pipe() {
    run(runtime, script("mkfifo pipe")).value();
    return folder / "pipe";
  }

  Runtime runtime;
  test::Folder folder;
};

TEST_F(Process, ArgumentsArriveAsTheyAre) {
  const auto exit = run(runtime, {.program = "printf", .arguments = {"[%s]", "a b", "$HOME;*", ""}});
  EXPECT_EQ(exit.value().out, "[a b][$HOME;*][]");
}

TEST_F(Process, GetsItsEnvironmentAndFolderAndReportsItsEnd) {
  folder.write("here", "found");
  Command command = script("cat here; printf %s \"$HOME\" >&2; exit 3");
  command.environment = {{"HOME", "elsewhere"}};
  const Exit exit = run(runtime, command).value();
  EXPECT_EQ(exit.out, "found");
  EXPECT_EQ(exit.err, "elsewhere");
  EXPECT_EQ(to_string(exit), "exited with status 3");
}

TEST_F(Process, MovesMoreThanAPipeHolds) {
  const std::string text(3 * kMebibyte, 'x');
  EXPECT_TRUE(run(runtime, {.program = "cat", .input = text}).value().out == text);
}

TEST_F(Process, BothStreamsCanShareAFile) {
  Command command = script("echo one; echo two >&2; echo three");
  command.out = command.err = Output::file(folder / "log");
  ASSERT_TRUE(run(runtime, command));
  EXPECT_EQ(folder.read("log"), "one\ntwo\nthree\n");
}

TEST_F(Process, EndlessOutputIsCutOff) {
  const Exit exit = run(runtime, {.program = "yes", .capture_limit = 1000}).value();
  EXPECT_EQ(to_string(exit), "wrote more than the limit of 1000 bytes");
  EXPECT_FALSE(exit.succeeded());
}

TEST_F(Process, SaysWhyItCannotStart) {
  EXPECT_EQ(run(runtime, {.program = "sh", .environment = {{"PATH", folder.path()}}}).error().message,
            "sh is not on the PATH");
  EXPECT_EQ(run(runtime, {.program = folder.write("plain", "")}).error().code, "program-not-found");
  EXPECT_EQ(run(runtime, {.program = "sh", .directory = folder / "none"}).error().message,
            "cannot start sh: no such file or directory");
}

TEST_F(Process, CancellingTheTaskKillsIt) {
  const std::string pipe = make_pipe();
  std::string pid;
  first_of(runtime.loop(), {[&] { run(runtime, script("echo $$ > pipe; exec sleep 600")).value(); },
                            [&] { pid = read_file(runtime, pipe, 100).value(); }});
  EXPECT_FALSE(is_process_alive(static_cast<int>(parse_integer(trim(pid)).value())));
}

TEST_F(Process, OneThatIgnoresTheRequestToStopIsKilled) {
  const std::string pipe = make_pipe();
  auto child = Child::start(runtime, script("trap '' TERM; echo > pipe; exec sleep 600")).value();
  ASSERT_TRUE(read_file(runtime, pipe, 100));
  EXPECT_TRUE(child.is_running());
  EXPECT_EQ(child.stop(10ms).signal, SIGKILL);
}

TEST_F(Process, DoesNotInheritBlockedSignals) {
  const Signals blocked{runtime, {SIGTERM}};
  auto child = Child::start(runtime, {.program = "sleep", .arguments = {"600"}}).value();
  EXPECT_EQ(child.stop(10s).code, 128 + SIGTERM);
}

TEST_F(Process, CanDieWithItsParent) {
  std::optional<Child> child;
  std::thread{[&] {
    child = Child::start(runtime, {.program = "sleep", .arguments = {"20"}, .die_with_parent = true}).value();
  }}.join();
  EXPECT_EQ(child->wait().signal, SIGKILL);
}

}  // namespace
}  // namespace keelson::os
