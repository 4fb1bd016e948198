#include "os/runtime.hpp"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <thread>

#include "base/tasks.hpp"
#include "loopback/folder.hpp"
#include "os/host.hpp"
#include "os/on_stop.hpp"
#include "os/process.hpp"
#include "os/signals.hpp"

namespace keelson::os {
namespace {

TEST(Runtime, AnotherThreadCanWakeATask) {
  Runtime runtime;
  Latch called{runtime.loop()};
  const std::jthread other{[&] { runtime.post([&] { called.set(); }); }};
  EXPECT_TRUE(called.wait(runtime.loop().now() + 1min));
}

TEST(Signals, ComeToTheWaitingTaskAndLeaveNothingPending) {
  Runtime runtime;
  Signals signals{runtime, {SIGUSR1, SIGUSR2}};
  ASSERT_EQ(std::raise(SIGUSR2), 0);
  EXPECT_EQ(signals.wait(), SIGUSR2);
  ASSERT_EQ(std::raise(SIGUSR1), 0);  // It would end this program if it outlived `signals`.
}

TEST(Files, AreReadUpToTheLimitAndNoFurther) {
  const test::Folder folder;
  const std::string file = folder.write("five", "12345");
  EXPECT_EQ(read_file(file, 5).value(), "12345");
  EXPECT_EQ(read_file(file, 4).error().code, "file-too-large");
  EXPECT_EQ(read_file("/dev/zero", kMebibyte).error().message, "/dev/zero is larger than the limit of 1 MiB");
  EXPECT_THAT(read_file(folder / "none").error().message,
              testing::EndsWith("none: no such file or directory"));
}

TEST(Files, APipeBlocksOnlyItsReader) {
  Runtime runtime;
  const test::Folder folder;
  ASSERT_EQ(::mkfifo((folder / "pipe").c_str(), 0600), 0);
  std::string text;
  all_of(runtime.loop(),
         {[&] { text = read_file(runtime, folder / "pipe", 100).value(); },
          [&] {
            run(runtime,
                {.program = "sh", .arguments = {"-c", "echo late > pipe"}, .directory = folder.path()})
                .value();
          }});
  EXPECT_EQ(text, "late\n");
}

TEST(Files, TemporaryOnesArePrivateAndRemoved) {
  using std::filesystem::perms;
  Path file;
  {
    const auto folder = TemporaryFolder::create().value();
    file = folder.path() / "key";
    ASSERT_TRUE(write_file(file, "old"));
    ASSERT_TRUE(write_file(file, "new"));
    EXPECT_EQ(read_file(file).value(), "new");
    EXPECT_EQ(std::filesystem::status(folder.path()).permissions(), perms::owner_all | perms::sticky_bit);
    EXPECT_EQ(std::filesystem::status(file).permissions(), perms::owner_read | perms::owner_write);
  }
  EXPECT_FALSE(std::filesystem::exists(file.parent_path()));
  EXPECT_EQ(write_file(file, "lost").error().code, "unwritable-file");
}

TEST(Files, OnlyAbandonedTemporaryOnesAreSwept) {
  const auto parent = TemporaryFolder::create().value();
  const auto in_use = TemporaryFolder::create("box", parent.path()).value();
  const Path abandoned = parent.path() / "box-killed", foreign = parent.path() / "box-drafts";
  const Path unrelated = parent.path() / "bag-killed", link = parent.path() / "box-linked";
  for (const Path& path : {abandoned, foreign, unrelated}) {
    create_directory(path);
    ASSERT_TRUE(write_file(path / "key", ""));
    permissions(path,
                path == foreign ? std::filesystem::perms::owner_all : status(in_use.path()).permissions());
  }
  create_directory_symlink(unrelated, link);

  ASSERT_TRUE(TemporaryFolder::create("box", parent.path()));

  EXPECT_FALSE(exists(abandoned));
  for (const Path& path : {in_use.path(), foreign, link / "key"}) EXPECT_TRUE(exists(path)) << path;
}

TEST(Host, TellsLivingProcessesFromEndedOnes) {
  Runtime runtime;
  auto child = Child::start(runtime, {.program = "sleep", .arguments = {"600"}}).value();
  EXPECT_TRUE(is_process_alive(child.pid()));
  child.stop(1min);
  EXPECT_FALSE(is_process_alive(child.pid()));
  EXPECT_THAT(host_identity(), testing::SizeIs(16));
}

TEST(Runtime, ARequestToStopReachesOnlyThoseStillListening) {
  Runtime runtime;
  std::stop_source source;
  bool came_late = false;
  Latch came{runtime.loop()};
  {
    const OnStop gone{runtime, source.get_token(), [&] { came_late = true; }};
    std::thread{[&] { source.request_stop(); }}.join();
  }
  const OnStop listening{runtime, source.get_token(), [&] { came.set(); }};
  came.wait();
  EXPECT_FALSE(came_late);
}

}  // namespace
}  // namespace keelson::os
