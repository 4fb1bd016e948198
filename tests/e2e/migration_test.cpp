#include <csignal>

#include "base/tasks.hpp"
#include "e2e/crd_fixture.hpp"
#include "manifest/managed_fields.hpp"

namespace keelson::e2e {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

class Migrate : public WidgetTest {
 protected:
  const test::widgets::Version alpha{.name = "v1alpha1"};
  const test::widgets::Version stable{};

  void expect_all_in_v1(std::size_t count) {
    EXPECT_THAT(versions_in_etcd(), ElementsAre(Pair("v1", count)));
    EXPECT_THAT(stored_versions(), ElementsAre("v1"));
  }

  // An entry for a missing version would make the apply fail; a lost one would leave the field behind.
  void expect_owner_can_drop_size(const std::string& name) {
    put(format("{{apiVersion: $GROUP/v1, kind: Widget, metadata: {{name: {}}}}}", name));
    EXPECT_TRUE(at(get(kWidget, name), "spec.size").is_null());
  }

  static std::string converted_crd(const Versions& versions) {
    Json body = test::widgets::with_conversion_webhook(crd_body(versions));
    make_at(body, "spec.conversion.webhook.clientConfig.service.namespace") = "$NS";
    return document(body);
  }

  static constexpr const char* kConverter = R"(---
apiVersion: v1
kind: Service
metadata: {name: converter}
spec: {selector: {app: converter}, ports: [{port: 443}]}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: converter}
spec:
  selector: {matchLabels: {app: converter}}
  template:
    metadata: {labels: {app: converter}, annotations: {sandbox.keelson.dev/answer-delay: 1s}}
    spec: {containers: [{name: main, image: example.test/converter}]}
)";
};

TEST_F(Migrate, DroppingTheStoredVersionRewritesEveryInstanceInEtcd) {
  put(crd({alpha}));
  put_widgets(30, "v1alpha1");
  ASSERT_THAT(versions_in_etcd(), ElementsAre(Pair("v1alpha1", 30)));
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, crd({stable}))));
  expect_all_in_v1(30);
  for (const Json& one : list(kWidget)) {
    EXPECT_EQ(text_at(one, "metadata.name"), format("w{}", integer_at(one, "spec.size").value_or(-1)));
  }
  expect_owner_can_drop_size("w7");
}

TEST_F(Migrate, ResumesAfterSigkill) {
  put(crd({alpha}));
  put_widgets(600, "v1alpha1");
  Running first = start_keelson({"crds", "ensure", "-f", "-"}, crd({stable}));
  eventually("the first rewrite", [&] { return versions_in_etcd().contains("v1"); });
  first.signal(SIGKILL);
  first.wait();
  EXPECT_THAT(stored_versions(), ElementsAre("v1alpha1", "v1"));

  ASSERT_TRUE(succeeded(ensure(crd({stable}))));
  expect_all_in_v1(600);
}

TEST_F(Migrate, LosesNoConcurrentWriteInEitherVersion) {
  constexpr std::size_t kWriters = 6;
  put(crd({alpha, stable}));
  put_widgets(40, "v1alpha1");
  std::vector<std::int64_t> last_written(kWriters, -1);
  Latch migrated{loop()};
  TaskGroup writers{loop()};
  for (std::size_t i = 0; i < kWriters; ++i) {
    writers.spawn([&, i] {
      const cluster::Target one = widget_in(i % 2 == 0 ? "v1alpha1" : "v1", format("w{}", i));
      for (std::int64_t size = 100; !migrated.is_set(); ++size) {
        const Json change = JsonObject{{"spec", JsonObject{{"size", size}}}};
        if (api().patch(one, cluster::Patch::Merge, change, {.manager = "writer"})) last_written[i] = size;
      }
    });
  }
  const Ran ran = ensure(crd({stable}));
  migrated.set();
  writers.join();

  ASSERT_TRUE(succeeded(ran));
  expect_all_in_v1(40);
  for (std::size_t i = 0; i < kWriters; ++i) {
    const Json one = get(kWidget, format("w{}", i));
    EXPECT_EQ(integer_at(one, "spec.size"), last_written[i]);
    EXPECT_THAT(to_json(managed_entries(one)), testing::Not(HasSubstr("v1alpha1")));
  }
}

TEST_F(Migrate, GoesThroughAConversionWebhookThatArrivesInTheSameRun) {
  put(crd({alpha}));
  put_widgets(10, "v1alpha1");
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, converted_crd({stable}) + kConverter)));
  expect_all_in_v1(10);
}

TEST_F(Migrate, UsesAWebhookOneLastTimeWhenItGoesWithTheOldVersion) {
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, converted_crd({alpha, stable}) + kConverter)));
  eventually("the webhook to answer", [&] {
    const Json body = test::widgets::yaml(expand(widget("w0", "{}")));
    return api().patch(widget_in("v1", "w0"), cluster::Patch::Apply, body).has_value();
  });
  put_widgets(10, "v1alpha1");
  ASSERT_TRUE(succeeded(keelson({"apply", "-f", "-"}, crd({stable}))));
  expect_all_in_v1(10);
  EXPECT_EQ(text_at(get("CustomResourceDefinition", kCrd), "spec.conversion.strategy"), "None");
}

TEST_F(Migrate, CarriesOwnershipOutOfAVersionThatWasNeverStored) {
  put(crd({stable, alpha}) + widget("w", "{size: 1}", "v1alpha1"));
  ASSERT_TRUE(succeeded(ensure(crd({stable}))));
  expect_owner_can_drop_size("w");
}

TEST_F(Migrate, CarriesAnInstanceThatWasInvalidAlready) {
  const std::string bounded = "size: {type: integer, maximum: 5}";
  put(crd({alpha}) + widget("w", "{size: 9}", "v1alpha1"));
  put(crd({{.name = "v1alpha1", .fields = bounded}}));
  const Ran ran = ensure(crd({{.fields = bounded}}));
  // Such a server validates even the fields that a write leaves alone.
  if (kubernetes_is_before(30)) {
    EXPECT_EQ(ran.code, 1);
    EXPECT_THAT(ran.err, testing::HasSubstr("invalid at spec.size"));
    return;
  }
  ASSERT_TRUE(succeeded(ran));
  expect_all_in_v1(1);
}

TEST_F(Migrate, ByHandShrinksStoredVersionsAndThenHasNothingToDo) {
  put(crd({alpha}));
  put_widgets(5, "v1alpha1");
  put(crd({stable, alpha}));
  ASSERT_TRUE(succeeded(keelson({"crds", "migrate", kCrd})));
  expect_all_in_v1(5);
  mark();
  ASSERT_TRUE(succeeded(keelson({"crds", "migrate", kCrd})));
  EXPECT_THAT(writes(), testing::IsEmpty());
}

TEST_F(Migrate, ByHandRefusesToPruneAField) {
  const test::widgets::Version coloured{.name = "v1alpha1", .fields = kWithColour};
  put(crd({coloured}) + widget("red", "{colour: red}", "v1alpha1") + crd({stable, coloured}));
  const Ran ran = keelson({"crds", "migrate", kCrd});
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr(expand("spec.colour is set in $NS/red")));
  EXPECT_THAT(writes(), testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
