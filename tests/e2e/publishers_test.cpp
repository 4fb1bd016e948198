#include <filesystem>
#include <set>

#include "e2e/harness.hpp"
#include "manifest/kinds.hpp"
#include "schema/built_in.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;

constexpr std::string_view kReleaseInstance = R"(# The first Widget.
apiVersion: $GROUP/v1
kind: Widget
metadata: {name: first, namespace: $NS-app}
---
)";

// The webhook sees every write to a Widget, and its backend is slow to answer.
constexpr std::string_view kReleaseOperator = R"(apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: widgets.$GROUP
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: $NS-app, name: hook}}
  rules: [{apiGroups: [$GROUP], apiVersions: [v1], resources: [widgets], operations: ["*"]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: hook, namespace: $NS-app}
spec:
  selector: {matchLabels: {app: hook}}
  template:
    metadata:
      labels: {app: hook}
      annotations: {sandbox.keelson.dev/answer-delay: 2s}
    spec: {containers: [{name: main, image: example.com/hook:1}]}
---
apiVersion: v1
kind: Service
metadata: {name: hook, namespace: $NS-app}
spec: {selector: {app: hook}, ports: [{port: 443}]}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.$GROUP}
spec:
  group: $GROUP
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
---
apiVersion: v1
kind: Namespace
metadata: {name: $NS-app}
)";

class Publishers : public Test {
 protected:
  std::string release() { return file("release.yaml", format("{}{}", kReleaseInstance, kReleaseOperator)); }
  bool has_file(const std::string& name) const { return std::filesystem::exists(folder() / name); }
};

TEST_F(Publishers, TheTableOfKindsIsWhatTheServerServes) {
  const Catalog table =
      schema::built_in_catalog(schema::parse_kube_version(sandbox().programs().version).value());
  std::set<std::string> expected;
  for (const Resource& resource : table.preferred()) {
    expected.insert(format("{}{}{}", resource.plural, resource.group.empty() ? "" : ".", resource.group));
  }
  // It fails, but lists the rest, while another test's APIService has no backend.
  const Ran listed = kubectl({"api-resources", "-o", "name"});
  std::set<std::string> served;
  for (const std::string_view name : split(trim(listed.out), '\n')) {
    const auto dot = name.find('.');
    if (dot == std::string_view::npos || is_built_in_group(name.substr(dot + 1))) served.emplace(name);
  }
  EXPECT_EQ(served, expected);
}

TEST_F(Publishers, CheckNeedsNoClusterAndExitsOneOnErrors) {
  environment["KUBECONFIG"] = (folder() / "absent").string();
  file("widget.yaml", kReleaseInstance);
  file("operator.yaml", kReleaseOperator);
  const Ran alone = keelson({"check", "-f", "widget.yaml"});
  EXPECT_EQ(alone.code, 1);
  EXPECT_THAT(alone.out, testing::AllOf(HasSubstr("error[missing-kind]"), HasSubstr("widget.yaml:2")));

  EXPECT_TRUE(succeeded(keelson({"check", "-f", "widget.yaml", "--requires", "$GROUP"})));
  const Ran declared = keelson({"check", "-f", "widget.yaml", "--requires", "operator.yaml", "--since",
                                "operator.yaml", "-o", "json"});
  ASSERT_TRUE(succeeded(declared));
  EXPECT_EQ(bool_at(items_at(parse_json(declared.out).value(), "needs").at(0), "new"), true);

  const Ran mistyped = keelson({"check", "-f", "widget.yaml", "--requires", "operater.yaml", "-o", "sarif"});
  EXPECT_EQ(mistyped.code, 1);
  EXPECT_THAT(to_json(parse_json(mistyped.out).value()), HasSubstr("operater.yaml"));
  EXPECT_EQ(keelson({"check", "-f", "widget.yaml", "--kube-version", "new"}).code, 2);
}

TEST_F(Publishers, KubectlFailsAsCheckWarns) {
  const std::string big =
      file("big.yaml",
           format("---\n{{apiVersion: v1, kind: ConfigMap, metadata: {{name: big}}, data: {{a: '{}'}}}}",
                  std::string(50000, '<')));
  EXPECT_THAT(keelson({"check", "-f", big}).out, HasSubstr("kubectl-too-large"));
  EXPECT_THAT(kubectl({"apply", "-f", big}).err, HasSubstr("Too long"));

  const std::string whole = release();
  EXPECT_THAT(keelson({"check", "-f", whole}).out,
              testing::AllOf(HasSubstr("kubectl-crd-race"), HasSubstr("kubectl-apply-order")));
  EXPECT_THAT(kubectl({"apply", "-f", whole}).err,
              testing::AllOf(HasSubstr("no matches for kind"), HasSubstr("not found")));
}

TEST_F(Publishers, KubectlInstallsAndUninstallsWhatSplitWrites) {
  const std::string big =
      file("big.yaml", format("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: big}}, data: {{a: {}}}}}",
                              std::string(300000, 'x')));
  // An older kubectl cannot wait for the default account of a new namespace.
  const std::string pod_ns = kubernetes_is_before(31) ? "$NS" : "$NS-app";
  const std::string pod =
      file("pod.yaml", format("{{apiVersion: v1, kind: Pod, metadata: {{name: bare, namespace: {}}}, "
                              "spec: {{containers: [{{name: a, image: a}}]}}}}",
                              pod_ns));
  ASSERT_TRUE(succeeded(keelson({"split", "-f", release(), "-f", big, "-f", pod, "--out", "the release"})));
  EXPECT_FALSE(has_file("the release/03.yaml"));
  EXPECT_THAT(os::read_file(folder() / "the release/02.yaml").value(), HasSubstr("# The first Widget."));

  ASSERT_TRUE(succeeded(run("sh", {"the release/install.sh"})));
  EXPECT_TRUE(exists("Widget.$GROUP", "$NS-app/first"));
  EXPECT_TRUE(exists("Pod", pod_ns + "/bare"));
  EXPECT_TRUE(exists("ConfigMap", "big"));

  ASSERT_TRUE(succeeded(run("sh", {"the release/uninstall.sh"})));
  EXPECT_FALSE(exists("Namespace", "$NS-app"));
  EXPECT_FALSE(exists("CustomResourceDefinition", "widgets.$GROUP"));
  EXPECT_FALSE(exists("ValidatingWebhookConfiguration", "$NS"));
  EXPECT_FALSE(exists("ConfigMap", "big"));
}

TEST_F(Publishers, SplitReplacesOnlyItsOwnFiles) {
  ASSERT_TRUE(succeeded(keelson({"split", "-f", release(), "--out", "out"})));
  ASSERT_TRUE(has_file("out/02.yaml"));
  file("out/notes.yaml", "mine");
  ASSERT_TRUE(succeeded(keelson({"split", "-f", "-", "--out", "out"}, kReleaseOperator)));
  EXPECT_FALSE(has_file("out/02.yaml"));
  EXPECT_TRUE(has_file("out/notes.yaml"));

  file("out/install.sh", "mine");
  EXPECT_THAT(keelson({"split", "-f", release(), "--out", "out"}).err, HasSubstr("file-in-the-way"));
  EXPECT_EQ(os::read_file(folder() / "out/install.sh").value(), "mine");
  EXPECT_FALSE(has_file("out/02.yaml"));

  EXPECT_EQ(keelson({"split", "-f", "-", "--out", "never"}, kReleaseInstance).code, 1);
  EXPECT_FALSE(has_file("never"));
}

}  // namespace
}  // namespace keelson::e2e
