#include "sources/lock/locking.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <filesystem>
#include <string>
#include <vector>

#include "base/encoding.hpp"
#include "base/text.hpp"
#include "loopback/folder.hpp"
#include "loopback/web_server.hpp"
#include "sources/lock/downloads.hpp"

namespace keelson::sources {
namespace {

struct LockedUrls : testing::Test {
  Source at_url(const std::string& name, std::string_view path) const {
    return {.location = format("{}/{}", server.url(), path), .name = name};
  }
  Result<LockReport, Diagnostics> lock(const std::vector<Source>& sources, const LockOptions& options = {}) {
    return write_lock(runtime, sources, file, options, cache);
  }
  // The bytes, or the code of the error.
  std::string fetched(const Source& source) {
    Helm helm{runtime};
    const auto bytes = Downloads{runtime, helm, read_lock(file).value(), cache}.fetch(source);
    return bytes ? *bytes : bytes.error().code;
  }

  os::Runtime runtime;
  test::Folder folder;
  const std::string file = folder / "keelson.lock";
  const Cache cache{folder / "cache"};
  std::atomic<int> edition = 1;
  const test::WebServer server{[this](const test::WebRequest& request) {
    return test::WebReply{.status = request.target == "/lost" ? 404 : 200,
                          .body = format("{} {}", request.target, edition.load())};
  }};
};

TEST_F(LockedUrls, AnUpdateMovesOnlyWhatItNames) {
  const Source one = at_url("one", "a"), two = at_url("two", "a");
  ASSERT_TRUE(lock({one, two}));
  edition = 2;
  const auto report = lock({one, two}, {.update = true, .only = {"two"}}).value();
  EXPECT_FALSE(report.sources.at(0).changed);
  EXPECT_TRUE(report.sources.at(1).changed);
  EXPECT_EQ(fetched(one), "/a 1");
  EXPECT_EQ(fetched(two), "/a 2");

  ASSERT_TRUE(lock({at_url("renamed", "a")}));
  EXPECT_EQ(fetched(at_url("renamed", "a")), "/a 1");
  EXPECT_EQ(fetched(two), "lock-outgrown");
}

TEST_F(LockedUrls, AnotherQueryOrChecksumHasOutgrownIt) {
  Source source = at_url("", "a?ref=1");
  ASSERT_TRUE(lock({source}));
  EXPECT_EQ(fetched(at_url("", "a?ref=2")), "lock-outgrown");
  EXPECT_EQ(fetched(source), "/a?ref=1 1");
  source.sha256 = sha256_hex("other");
  EXPECT_EQ(fetched(source), "lock-outgrown");
}

TEST_F(LockedUrls, ADamagedEntryIsFetchedAgainOnce) {
  const Source source = at_url("", "a");
  ASSERT_TRUE(lock({source}));
  std::filesystem::resize_file(folder / ("cache/" + sha256_hex("/a 1")), 2);
  EXPECT_EQ(fetched(source), "/a 1");
  EXPECT_EQ(fetched(source), "/a 1");
  EXPECT_EQ(server.requests().size(), 2U);
}

TEST_F(LockedUrls, AFailureLeavesTheLockAsItWas) {
  ASSERT_TRUE(lock({at_url("", "a")}));
  edition = 2;
  EXPECT_EQ(lock({at_url("", "a"), at_url("", "lost")}, {.update = true}).error().at(0).code,
            "download-failed");
  EXPECT_EQ(fetched(at_url("", "a")), "/a 1");
}

TEST_F(LockedUrls, ADamagedLockIsReplacedOnlyByAWholeUpdate) {
  folder.write("keelson.lock",
               "apiVersion: keelson.dev/v1\nkind: Lock\nsources:\n- resolved:\n    sha256: ../elsewhere\n");
  const Diagnostic error = lock({}).error().at(0);
  EXPECT_EQ(error.code, "invalid-lock");
  EXPECT_EQ(error.where, (Location{file, 5}));
  const Source remote{.type = Source::Type::Kustomization, .location = server.url()};
  EXPECT_EQ(lock({remote}, {.update = true}).value().warnings.at(0).code, "not-locked");
  EXPECT_TRUE(read_lock(file));
}

}  // namespace
}  // namespace keelson::sources
