#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "cluster/api.hpp"
#include "os/process.hpp"
#include "sandbox/sandbox.hpp"

namespace keelson::e2e {

using Words = std::vector<std::string>;

// No wait lasts longer. It is there to end a test that has failed, not to time one.
inline constexpr Duration kPatience = 2min;

struct Ran {
  int code = 0;
  std::string out, err;

  std::string text() const { return out + err; }
};

std::ostream& operator<<(std::ostream& stream, const Ran& ran);

// EXPECT_TRUE(succeeded(keelson({...}))) shows the program's output when it did not.
testing::AssertionResult succeeded(const Ran& ran);

// A program in the background. It is killed with this object.
class Running {
 public:
  Running(os::Runtime& runtime, os::Command command);

  int pid() const { return child_.pid(); }
  void signal(int number) { child_.signal(number); }

  // Waits until stdout or stderr holds the text, and returns both so far.
  Ran await_output(std::string_view text);
  Ran wait();

 private:
  Ran so_far() const;

  Loop& loop_;
  os::TemporaryFolder logs_;
  os::Child child_;
};

// The fixture. Tests share one sandbox, and keep apart by using names of their own: in every manifest,
// argument and name given to a method here, $NS stands for the test's namespace and $GROUP for its API group.
// The namespace exists, and is the default one for keelson() and kubectl(). A helper that cannot do its job
// ends the test as failed.
//
//   class Apply : public e2e::Test {};
//   TEST_F(Apply, CreatesAnObject) {
//     ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, "{apiVersion: v1, kind: Secret, metadata: {name:
//     a}}"))); EXPECT_TRUE(exists("Secret", "a"));
//   }
class Test : public testing::Test {
 public:
  Test();
  ~Test() override;

  // Call it first, in a test that harms the whole cluster or needs options. It costs five seconds.
  void use_fresh_sandbox(sandbox::Options options = {});

  sandbox::Sandbox& sandbox();
  bool kubernetes_is_before(int minor);  // The sandbox's, and its kubectl's.
  os::Runtime& runtime();
  Loop& loop() { return runtime().loop(); }
  cluster::Api& api();

  const std::string& ns() const { return ns_; }
  std::string group() const { return ns_ + ".example.com"; }
  std::string expand(std::string_view text) const;

  // Programs run in folder(), with `environment` on top of ours. KUBECONFIG is kubeconfig() unless it says
  // otherwise.
  Ran keelson(const Words& arguments, std::string_view input = {});
  Ran kubectl(const Words& arguments, std::string_view input = {});
  Ran run(const std::string& program, const Words& arguments, std::string_view input = {});
  Running start_keelson(const Words& arguments, std::string_view input = {});
  std::map<std::string, std::string> environment;

  static std::string keelson_path();
  std::string kubeconfig();
  const os::Path& folder() const { return folder_.path(); }

  // Writes a file in folder(), and returns its whole path.
  std::string file(const std::string& name, std::string_view text, os::Access access = os::Access::Private);

  // Applies the objects in order, as another party would. It waits out a kind that is not served yet.
  void put(std::string_view yaml, const std::string& manager = "other");

  // A kind is "Deployment", or "Widget.$GROUP" if it is not built in. A name is "web", or "elsewhere/web".
  Json get(std::string_view kind, std::string_view name);  // Null if there is no such object or kind.
  bool exists(std::string_view kind, std::string_view name) { return !get(kind, name).is_null(); }
  std::vector<Json> list(std::string_view kind, const std::string& labels = {});
  void patch(std::string_view kind, std::string_view name, std::string_view merge_yaml,
             const std::string& subresource = {});
  void remove(std::string_view kind, std::string_view name);
  cluster::Target target(std::string_view kind, std::string_view name);

  // These watch. The condition sees null while the object does not exist.
  Json await(std::string_view kind, std::string_view name, const std::function<bool(const Json&)>& holds);
  Json await(std::string_view kind, std::string_view name);
  Json await_condition(std::string_view kind, std::string_view name, std::string_view type);
  void await_gone(std::string_view kind, std::string_view name);

  // The first object with these labels for which the condition holds: for Pods, whose names are made up.
  Json await_any(std::string_view kind, const std::string& labels,
                 const std::function<bool(const Json&)>& holds);

  // For what no watch can tell, such as a webhook taking effect.
  void eventually(std::string_view what, const std::function<bool()>& holds);

  // What keelson has asked since the test began, or since the last mark(); put(), api() and kubectl() are
  // left out.
  void mark();
  std::vector<sandbox::AuditedRequest> requests();
  Words writes();  // In order, each like "patch deployments/web" or "patch pods/web/status".

 private:
  struct Site;

  Site& site();
  void settle_in();
  os::Command command(const std::string& program, const Words& arguments, std::string_view input);
  std::optional<Resource> resource_of(std::string_view kind, std::string_view version = {});
  Json await_match(const cluster::Query& query, std::string_view what,
                   const std::function<bool(const Json&)>& holds);

  std::string ns_;
  os::TemporaryFolder folder_;
  std::unique_ptr<Site> fresh_;
  Site* site_ = nullptr;
  std::size_t mark_ = 0;
};

}  // namespace keelson::e2e
