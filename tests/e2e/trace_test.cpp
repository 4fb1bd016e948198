#include <set>

#include "harness.hpp"
#include "os/files.hpp"

namespace keelson::e2e {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::Not;

class Trace : public Test {};

constexpr std::string_view kTracedBundle = R"(
{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {word: swordfish}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: web, image: web, envFrom: [{secretRef: {name: key}}]}]}
)";

TEST_F(Trace, ShowsEachStepAndRequestInRowsThatNeverOverlap) {
  const Ran ran = keelson({"apply", "-f", "-", "--name", "shop", "--trace", "run.json", "-v"}, kTracedBundle);
  ASSERT_TRUE(succeeded(ran));
  EXPECT_THAT(ran.err, HasSubstr(expand(" for Deployment $NS/web to be ready\n")));

  const std::string text = os::read_file(folder() / "run.json").value();
  EXPECT_THAT(text, Not(HasSubstr("swordfish")));
  const Json trace = parse_json(text).value();
  std::set<std::string> spans;
  std::map<std::pair<long long, long long>, long long> row_ends;
  for (const Json& event : items_at(trace, "traceEvents")) {
    if (text_at(event, "ph") != "X") continue;
    spans.insert(format("{}: {}", text_at(event, "cat"), text_at(event, "name")));
    long long& end = row_ends[{integer_at(event, "pid").value(), integer_at(event, "tid").value()}];
    EXPECT_GE(integer_at(event, "ts").value(), end) << to_json(event);
    end = integer_at(event, "ts").value() + integer_at(event, "dur").value();
  }
  for (const auto* span :
       {"critical path: reading the cluster", "critical path: Deployment $NS/web to be ready",
        "steps: Secret $NS/key to be applied", "waits: Deployment $NS/web to be ready",
        "requests: PATCH /api/v1/namespaces/$NS/secrets/key",
        "watches: GET /apis/apps/v1/namespaces/$NS/deployments"}) {
    EXPECT_THAT(spans, Contains(expand(span)));
  }
}

TEST_F(Trace, ThatCannotBeWrittenStopsTheRunFirst) {
  const Ran ran = keelson({"apply", "-f", "-", "--trace", "no/such/folder.json"}, kTracedBundle);
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr("no/such/folder.json"));
  EXPECT_THAT(writes(), testing::IsEmpty());
}

}  // namespace
}  // namespace keelson::e2e
