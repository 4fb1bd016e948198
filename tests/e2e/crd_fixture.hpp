#pragma once

#include <map>
#include <string>
#include <vector>

#include "e2e/harness.hpp"
#include "support/widgets.hpp"

namespace keelson::e2e {

// For tests that upgrade a CRD: Widget.$GROUP, whose name is kCrd.
class WidgetTest : public Test {
 protected:
  using Versions = std::vector<test::widgets::Version>;

  static constexpr const char* kCrd = "widgets.$GROUP";
  static constexpr const char* kWidget = "Widget.$GROUP";
  static constexpr const char* kWithColour = "size: {type: integer}, colour: {type: string}";

  // These give documents that can be joined with +.
  static std::string document(const Json& object);
  static Json crd_body(const Versions& versions);
  static std::string crd(const Versions& versions) { return document(crd_body(versions)); }
  static std::string widget(std::string_view name, std::string_view spec, std::string_view version = "v1");

  Ran ensure(std::string_view input, const Words& more = {});
  cluster::Target widget_in(std::string_view version, const std::string& name);

  // Applies w0, w1, ..., each with its number as its size.
  void put_widgets(std::size_t count, std::string_view version);

  Words stored_versions();

  // How many widgets lie in etcd in each version.
  std::map<std::string, std::size_t> versions_in_etcd();
};

}  // namespace keelson::e2e
