#include <csignal>
#include <filesystem>

#include "e2e/harness.hpp"

namespace keelson::e2e {
namespace {

class Package : public Test {
 protected:
  // Building needs no cluster.
  Package() { environment["KUBECONFIG"] = folder() / "no-such-file"; }

  const os::Path source = KEELSON_SOURCE_DIR;
};

TEST_F(Package, TheExampleBuildsOnAMovedInstallAndStartsTwentyTimesOnMissingCrds) {
  const os::Path prefix = folder() / "moved here";
  ASSERT_TRUE(
      succeeded(run("cmake", {"--install", os::Path{keelson_path()}.parent_path(), "--prefix", "first"})));
  rename(folder() / "first", prefix);
  EXPECT_TRUE(succeeded(run(prefix / "bin/keelson", {"version"})));
  EXPECT_TRUE(succeeded(run(prefix / "bin/kubectl-keelson", {"version"})));

  // Beside the example goes a file that includes every installed header.
  std::string includes;
  for (const auto& header : std::filesystem::directory_iterator{prefix / "include/keelson"}) {
    includes += format("#include <keelson/{}>\n", header.path().filename().string());
  }
  file("user/headers.cpp", includes + "#if __has_include(<base/json.hpp>)\n#error\n#endif\n");
  file("user/CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
add_subdirectory(${EXAMPLE} example)
target_sources(controller PRIVATE headers.cpp)
)");
  ASSERT_TRUE(succeeded(run("cmake", {"-S", "user", "-B", "build", "-G", "Ninja",
                                      "-DEXAMPLE=" + (source / "examples/controller").string(),
                                      "-DCMAKE_PREFIX_PATH=" + prefix.string()})));
  ASSERT_TRUE(succeeded(run("cmake", {"--build", "build"})));

  environment.clear();
  const std::string controller = folder() / "build/example/controller";
  const std::string crd = "greetings.examples.keelson.dev", kind = "Greeting.examples.keelson.dev";
  for (int start = 0; start < 20; ++start) {
    const Ran ran = run(controller, {"--once"});
    ASSERT_TRUE(succeeded(ran)) << "start " << start;
    EXPECT_THAT(ran.err, testing::HasSubstr(crd + " created"));
    EXPECT_THAT(ran.err, testing::HasSubstr("/default created"));
    remove("CustomResourceDefinition", crd);
    await_gone("CustomResourceDefinition", crd);
  }

  Running leader{
      runtime(),
      {.program = controller, .environment = {{"KUBECONFIG", kubeconfig()}}, .die_with_parent = true}};
  leader.await_output("/default created");
  EXPECT_EQ(text_at(get(kind, "default"), "spec.text"), "hello");
  leader.signal(SIGTERM);
  EXPECT_TRUE(succeeded(leader.wait()));
  EXPECT_EQ(text_at(get("Lease", "greeting-controller"), "spec.holderIdentity"), "");
}

// Compiling the whole library again would take minutes, so only the user's own file is compiled.
TEST_F(Package, FetchedFromGitItGivesTheSameTargetWithoutTheProgramOrPrivateHeaders) {
  // A repository of the files as they are now, committed or not.
  const Words git{"--git-dir", folder() / "keelson.git", "--work-tree", source,
                  "-c",        "user.name=test",         "-c",          "user.email=test@localhost"};
  environment["GIT_CONFIG_GLOBAL"] = "/dev/null";
  for (Words words : {Words{"init", "--initial-branch=main"},
                      Words{"add", "CMakeLists.txt", "cmake", "examples", "include", "src"},
                      Words{"commit", "--message=test"}}) {
    words.insert(words.begin(), git.begin(), git.end());
    ASSERT_TRUE(succeeded(run("git", words)));
  }

  file("user/cmake/Dependencies.cmake", "message(FATAL_ERROR \"this is the user's own module\")");
  file("user/CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(FetchContent)
FetchContent_Declare(keelson GIT_REPOSITORY file://${PROJECT_SOURCE_DIR}/../keelson.git GIT_TAG main)
FetchContent_MakeAvailable(keelson)
add_executable(controller ${keelson_SOURCE_DIR}/examples/controller/main.cpp)
target_link_libraries(controller PRIVATE keelson::keelson)
file(GENERATE OUTPUT includes CONTENT "$<TARGET_PROPERTY:controller,INCLUDE_DIRECTORIES>")
)");
  ASSERT_TRUE(succeeded(run("cmake", {"-S", "user", "-B", "build", "-G", "Ninja"})));
  const os::Path example = folder() / "build/_deps/keelson-src/examples/controller/main.cpp";
  EXPECT_TRUE(succeeded(run("ninja", {"-C", "build", example.string() + "^"})));
  EXPECT_THAT(os::read_file(folder() / "build/includes").value_or(""),
              testing::AllOf(testing::HasSubstr("keelson-src/include"),
                             testing::Not(testing::HasSubstr("keelson-src/src"))));
  const std::string searched = os::read_file(folder() / "build/CMakeCache.txt").value();
  EXPECT_THAT(searched, testing::HasSubstr("fmt_DIR"));
  for (const char* unneeded : {"CLI11", "GTest", "httplib", "prometheus", "pugixml"}) {
    EXPECT_FALSE(contains(searched, unneeded)) << unneeded;
  }
}

}  // namespace
}  // namespace keelson::e2e
