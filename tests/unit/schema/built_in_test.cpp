#include "schema/built_in.hpp"

#include <gtest/gtest.h>

#include <tuple>

#include "schema/convert.hpp"

namespace keelson::schema {
namespace {

TEST(BuiltInKinds, ComeAndGoWithReleases) {
  const GroupKind autoscaler{"autoscaling", "HorizontalPodAutoscaler"};
  const GroupKind policy{"admissionregistration.k8s.io", "ValidatingAdmissionPolicy"};
  const GroupKind mutation{policy.group, "MutatingAdmissionPolicyBinding"};
  for (const auto& [kind, version, minor, served] : {std::tuple{autoscaler, "v2beta2", 25, true},
                                                     {autoscaler, "v2beta2", 26, false},
                                                     {policy, "v1", 29, false},
                                                     {policy, "v1", 30, true},
                                                     {mutation, "v1", 35, false},
                                                     {mutation, "v1", 36, true},
                                                     {policy, "v1", 99, true}}) {
    EXPECT_EQ(built_in_catalog({minor}).find(kind, version) != nullptr, served) << kind.kind << minor;
  }
  EXPECT_EQ(built_in_catalog({25}).find(autoscaler)->version, "v2");
  EXPECT_EQ(first_served_in(policy, "v1"), KubeVersion{30});
}

TEST(BuiltInKinds, AgreeWithTheTableOfRemovals) {
  for (KubeVersion release = oldest_known_version(); release < newest_known_version(); ++release.minor) {
    const Catalog catalog = built_in_catalog(release);
    const KubeVersion next{release.minor + 1};
    const Catalog next_catalog = built_in_catalog(next);
    for (const Resource& resource : catalog.preferred()) {
      for (const std::string& version : catalog.versions_of(resource.group_kind())) {
        const auto removal = removal_of({.key = {resource.group, resource.kind}, .version = version});
        EXPECT_EQ(next_catalog.find(resource.group_kind(), version) == nullptr,
                  removal && removal->release == next.text())
            << resource.kind << ' ' << version << " in " << next.text();
      }
    }
  }
}

TEST(BuiltInKinds, ReleasesAreReadAsPeopleWriteThem) {
  for (const char* text : {"1.30", "v1.30", "1.30.3", "v1.30.3-eks-1"}) {
    EXPECT_EQ(parse_kube_version(text).value(), KubeVersion{30}) << text;
  }
  EXPECT_EQ(parse_kube_version("").value(), newest_known_version());
  for (const char* text : {"v", "1", "2.0", "1.x", "1.-3", "1.24", "1.99999999999", "latest"}) {
    EXPECT_FALSE(parse_kube_version(text)) << text;
  }
}

}  // namespace
}  // namespace keelson::schema
