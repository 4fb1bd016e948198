#include "ownership/added_fields.hpp"

#include <gmock/gmock.h>

#include "base/text.hpp"
#include "manifest/yaml/yaml.hpp"

namespace keelson::ownership {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class AddedFields : public testing::Test {
 protected:
  void own(std::string_view manager, std::string_view fields) {
    make_at(live, "metadata.managedFields")
        .get_array()
        .emplace_back(JsonObject{{"manager", manager},
                                 {"operation", manager == "keelson" ? "Apply" : "Update"},
                                 {"fieldsV1", parse_yaml(fields).value()}});
  }

  std::vector<std::string> names(const std::vector<ExternalField>& external = {}) const {
    std::vector<std::string> all;
    for (const AddedField& field : added_fields(manifest, live, external))
      all.insert(all.end(), field.names.begin(), field.names.end());
    return all;
  }

  const Json manifest = parse_yaml("{kind: Pod, spec: {size: 1, ports: [{port: 80}]}}").value();
  Json live = parse_yaml("{apiVersion: v1, kind: Pod, metadata: {managedFields: []}}").value();
};

TEST_F(AddedFields, AreThoseThatOnlyAPersonHasSet) {
  own("kubectl-edit", R"({f:spec: {f:size: {}, f:shared: {}, f:mine: {},
                                   f:ports: {'k:{"port":80,"protocol":"TCP"}': {f:name: {}}},
                                   f:env: {.: {}, 'k:{"name":"DEBUG"}': {.: {}, f:name: {}, f:value: {}}}}})");
  own("controller", "{f:spec: {f:shared: {}, f:theirs: {}}}");
  own("kubectl-create", "{f:spec: {f:first: {}}}");
  EXPECT_THAT(names(), ElementsAre("spec.mine", "spec.ports[].name", "spec.env[name=DEBUG]"));
  EXPECT_THAT(names({{{"f:spec", "f:env"}}, {{"f:spec", "f:ports"}}}), ElementsAre("spec.mine"));
}

TEST_F(AddedFields, AreNotWhatProtectsAnObjectOrRestartsIt) {
  make_at(live, "metadata.annotations") = JsonObject{{"helm.sh/resource-policy", "keep"}, {"note", "x"}};
  own("kubectl-annotate", R"({f:metadata: {f:finalizers: {.: {}, 'v:"a/b"': {}}, f:labels: {},
                                           f:annotations: {.: {}, f:helm.sh/resource-policy: {}, f:note: {}}},
                              f:spec: {f:annotations: {.: {}, f:kubectl.kubernetes.io/restartedAt: {}}}})");
  EXPECT_THAT(names(), ElementsAre("metadata.annotations.note"));
  EXPECT_EQ(to_json(at(without_added_fields(live, added_fields(manifest, live, {})), "metadata.annotations")),
            R"({"helm.sh/resource-policy":"keep"})");
}

TEST_F(AddedFields, CanBeTakenWithoutThePersonsOtherFields) {
  own("keelson", "{f:spec: {f:ports: {}}}");
  own("kubectl-edit", "{f:spec: {f:size: {}, f:probe: {.: {}, f:path: {}}}}");
  make_at(live, "metadata.managedFields") =
      take_added_fields(live, added_fields(manifest, live, {}), "keelson");
  EXPECT_THAT(names(), IsEmpty());
  EXPECT_THAT(owners_of(live, {"f:spec", "f:probe", "f:path"}), ElementsAre("keelson"));
  EXPECT_THAT(owners_of(live, {"f:spec", "f:ports"}), ElementsAre("keelson"));
  EXPECT_THAT(owners_of(live, {"f:spec", "f:size"}), ElementsAre("kubectl-edit"));
}

}  // namespace
}  // namespace keelson::ownership
