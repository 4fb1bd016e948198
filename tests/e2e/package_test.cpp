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

TEST_F(Package, AsASubdirectoryItGivesTheSameTargetWithoutTestsOrPrivateHeaders) {
  file("user/cmake/Dependencies.cmake", "message(FATAL_ERROR \"this is the user's own module\")");
  file("user/CMakeLists.txt", R"(
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
add_subdirectory(${KEELSON} keelson)
add_subdirectory(${KEELSON}/examples/controller example)
file(GENERATE OUTPUT includes CONTENT "$<TARGET_PROPERTY:controller,INCLUDE_DIRECTORIES>")
)");
  ASSERT_TRUE(
      succeeded(run("cmake", {"-S", "user", "-B", "build", "-G", "Ninja", "-DKEELSON=" + source.string()})));
  EXPECT_FALSE(std::filesystem::exists(folder() / "build/keelson/tests"));
  EXPECT_TRUE(std::filesystem::exists(folder() / "build/keelson/include/keelson/version.hpp"));
  EXPECT_THAT(os::read_file(folder() / "build/includes").value_or(""),
              testing::AllOf(testing::HasSubstr(source / "include"),
                             testing::Not(testing::HasSubstr(source / "src"))));
}

}  // namespace
}  // namespace keelson::e2e
