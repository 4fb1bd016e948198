#include "report/crd_report.hpp"

#include <gmock/gmock.h>

namespace keelson::report {
namespace {

TEST(CrdReport, ListsRisksAndCountsHarmlessChangesToFields) {
  const CrdReport report{
      .crds = {{"gadgets.example.test", {}},
               {"widgets.example.test",
                {{Risk::LosesData, "field-removed", {"v1", "v2"}, "spec.colour", "field removed"},
                 {Risk::Harmless, "version-added", {"v3"}, "", "version added"},
                 {Risk::Harmless, "field-added", {"v1"}, "spec.size", "field added"}}}}};
  EXPECT_EQ(render(report), R"(widgets.example.test
  loses data  v1, v2: spec.colour: field removed
  harmless    v3: version added
  harmless    1 more change, which -v lists

1 of 2 CRDs changed: 1 change losing data, 0 that may reject, 2 harmless
)");
  EXPECT_THAT(render(report, {}, Verbosity::Verbose), testing::HasSubstr("v1: spec.size: field added"));
}

}  // namespace
}  // namespace keelson::report
