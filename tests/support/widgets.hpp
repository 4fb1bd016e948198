#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "manifest/object.hpp"

// A custom resource, and its CRD in whatever versions a test of upgrades needs.
namespace keelson::test::widgets {

inline constexpr const char* kCrdName = "widgets.example.test";

// Throws if the text is not YAML.
Json yaml(std::string_view text);

struct Version {
  std::string name = "v1";
  std::string fields =
      "size: {type: integer}";  // The properties of spec, as the inside of a YAML flow mapping.
  bool served = true;
  std::string constraints;  // Further keywords of spec, likewise.
};

// The first version is the storage version.
Json crd(const std::vector<Version>& versions);

// As a server would hold it: established, with these stored versions.
Json live_crd(const std::vector<Version>& versions, const std::vector<std::string>& stored = {});

Json with_conversion_webhook(Json crd);

// In the namespace "default".
Json widget(std::string_view name, std::string_view spec, std::string_view version = "v1");

}  // namespace keelson::test::widgets
