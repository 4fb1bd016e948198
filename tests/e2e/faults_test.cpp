#include "e2e/harness.hpp"

namespace keelson::e2e {
namespace {

class Faults : public Test {
 protected:
  Faults() { use_fresh_sandbox({.faulty_network = true}); }

  // Its Pod stays unready until release().
  std::string bundle(int release) {
    return file("bundle.yaml", format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web, release: r{0}}},
        annotations: {{sandbox.keelson.dev/behavior: never-ready}}}}
    spec: {{containers: [{{name: main, image: example.com/web}}]}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: r{0}}}}}
)",
                                      release));
  }

  void apply_through(int release, const std::function<Result<>()>& fault) {
    Running running = start_keelson({"apply", "--name", "shop", "-f", bundle(release)});
    running.await_output("deployment.apps/web c");
    const Json pod = await_any("Pod", format("release=r{}", release),
                               [](const Json& live) { return text_at(live, "status.phase") == "Running"; });
    ASSERT_TRUE(fault().has_value());
    patch("Pod", key_of(pod).name, "{metadata: {annotations: null}}");
    ASSERT_TRUE(succeeded(running.wait()));
  }
};

TEST_F(Faults, AnInstallAnUpgradeAndADeleteEachEndWellInOneRun) {
  ASSERT_NO_FATAL_FAILURE(apply_through(1, [&] { return sandbox().stall_connections(); }));

  ASSERT_NO_FATAL_FAILURE(apply_through(2, [&] { return sandbox().cut_connections(); }));
  EXPECT_FALSE(exists("ConfigMap", "r1"));

  patch("ConfigMap", "r2", "{metadata: {finalizers: [example.com/hold]}}");
  Running running = start_keelson({"delete", "--name", "shop"});
  await("ConfigMap", "r2", is_terminating);
  ASSERT_TRUE(sandbox().restart_api_server().has_value());
  patch("ConfigMap", "r2", "{metadata: {finalizers: null}}");
  EXPECT_TRUE(succeeded(running.wait()));
  EXPECT_FALSE(exists("Deployment", "web"));
  EXPECT_THAT(list("Secret"), testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
