#include "support/widgets.hpp"
#include "unit/engine/apply/applying.hpp"

namespace keelson::engine {
namespace {

class NumberRanges : public Applying {
 protected:
  void play_release(std::string_view version) {
    const cluster::Response answer{200, to_json(JsonObject{{"gitVersion", version}})};
    server_.inject = [answer](const test::Call& call) {
      return call.request.path == "/version" ? test::Mishap{.answer = answer} : test::Mishap{};
    };
  }

  const Object definition_ =
      make_object(test::widgets::crd({{.fields = "size: {type: integer, format: int32}"}}));
  const Object wide_ = make_object(test::widgets::widget("a", "{size: 2147483648}"));
};

TEST_F(NumberRanges, StopARunBeforeAnyWriteWhereTheServerChecksThem) {
  play_release("v1.36.1-eks-1");
  const Outcome outcome = install_all({definition_, wide_});
  ASSERT_EQ(outcome.failures.size(), 1U);
  EXPECT_THAT(outcome.failures[0].diagnostic.notes,
              testing::ElementsAre("spec.size must be in the range of the format int32"));
  server_.put(definition_);
  EXPECT_FALSE(install_all({wide_}).succeeded());
  EXPECT_THAT(server_.writes(), testing::IsEmpty());
}

TEST_F(NumberRanges, SpareAnEarlierReleaseAndWhatItHasStored) {
  play_release("v1.35.0");
  EXPECT_TRUE(install_all({definition_, wide_}).succeeded());
  play_release("v1.36.0");
  EXPECT_TRUE(install_all({definition_, wide_}).succeeded());
}

TEST_F(NumberRanges, OfBuiltInKindsHoldOnEveryRelease) {
  const auto web_with = [](std::string_view pod_spec) {
    return test::with(test::deployment("default", "web"), "spec.template.spec",
                      test::widgets::yaml(pod_spec));
  };
  const Outcome outcome =
      install_all({web_with("containers: [{name: a, ports: [{containerPort: 4294967376}]}]")});
  ASSERT_EQ(outcome.failures.size(), 1U);
  EXPECT_THAT(outcome.failures[0].diagnostic.notes,
              testing::ElementsAre(
                  testing::StartsWith("spec.template.spec.containers[0].ports[0].containerPort must")));
  EXPECT_THAT(server_.writes(), testing::IsEmpty());
  EXPECT_TRUE(install_all({web_with("{activeDeadlineSeconds: 4294967296, containers: [{name: a, resources: "
                                    "{limits: {memory: 8589934592}}}]}")})
                  .succeeded());
}

}  // namespace
}  // namespace keelson::engine
