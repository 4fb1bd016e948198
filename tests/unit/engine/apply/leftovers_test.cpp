#include "engine/apply/leftovers.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "support/widgets.hpp"

namespace keelson::engine {
namespace {

using cluster::Fault;
using test::widgets::yaml;

Json service_with(std::string_view name, std::string_view spec) {
  return yaml(
      format("{{apiVersion: v1, kind: Service, metadata: {{name: {}, namespace: shop}}, spec: {{{}}}}}", name,
             spec));
}

TEST(Leftovers, AnItemThatHasTakenOurNameGivesWayAndOthersStay) {
  const Json ours = service_with("web", "ports: [{name: http, port: 80}]");
  const Json live = service_with("web", "ports: [{name: http, port: 81}, {name: debug, port: 9}]");
  const cluster::Error clash{
      Fault::Invalid, 422, "",
      at(yaml("causes: [{field: 'spec.ports[2].name', message: Duplicate value}]"), "causes")};
  EXPECT_EQ(at(patch_for_blocking_defaults(ours, live, clash, true), "spec"),
            yaml("ports: [{name: http, port: 80}, {name: debug, port: 9}]"));
  EXPECT_EQ(patch_for_blocking_defaults(ours, live, clash, false), Json());
}

}  // namespace
}  // namespace keelson::engine
