#include <gmock/gmock.h>

#include <random>

#include "base/text.hpp"
#include "keelson/offline.hpp"
#include "os/process.hpp"
#include "report/plan.hpp"

namespace keelson::e2e {
namespace {

// Each ConfigMap depends on an earlier one, so that chains run to and fro among ten namespaces.
Plan tangled_plan(unsigned seed) {
  constexpr std::size_t kNamespaces = 10, kConfigMaps = 60;
  std::minstd_rand random{seed};
  std::string text;
  for (std::size_t i = 0; i < kNamespaces; ++i)
    text += format("---\n{{apiVersion: v1, kind: Namespace, metadata: {{name: n{}}}}}\n", i);
  std::vector<std::string> references;
  for (std::size_t i = 0; i < kConfigMaps; ++i) {
    const std::size_t ns = random() % kNamespaces;
    const std::string need = i == 0 ? "" : "config.kubernetes.io/depends-on: " + references[random() % i];
    text += format(
        "---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{}, namespace: n{}, annotations: "
        "{{{}}}}}}}\n",
        i, ns, need);
    references.push_back(format("/namespaces/n{}/ConfigMap/c{}", ns, i));
  }
  return plan_bundle(Bundle::parse(text).value());
}

TEST(PlanPicture, IsDrawnByGraphvizWhenChainsCrossNamespaces) {
  const auto folder = os::TemporaryFolder::create().value();
  const os::Path file = folder.path() / "plan.dot";
  os::Runtime runtime;
  // Graphviz 2.43 cannot rank these one cluster at a time.
  for (const unsigned seed : {3, 5, 10}) {
    ASSERT_TRUE(os::write_file(file, report::dot_of(tangled_plan(seed))));
    const os::Exit drawn = os::run(runtime, {.program = "dot", .arguments = {"-Tsvg", file}}).value();
    EXPECT_TRUE(drawn.succeeded()) << seed;
    EXPECT_EQ(drawn.err, "") << seed;
    EXPECT_TRUE(contains(drawn.out, ">c59</text>") && contains(drawn.out, ">n9</text>")) << seed;
  }
}

}  // namespace
}  // namespace keelson::e2e
