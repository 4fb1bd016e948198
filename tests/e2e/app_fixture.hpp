#pragma once

#include <string>
#include <string_view>

#include "e2e/harness.hpp"

namespace keelson::e2e {

// Commands on the app "shop", and small manifests to add together.
class AppFixture : public Test {
 protected:
  static constexpr std::string_view kHead = "keelson.shop";

  static Words on_shop(const std::string& command, const Words& more = {});
  Ran shop(const std::string& command, const Words& more = {}) { return keelson(on_shop(command, more)); }
  Ran apply(const std::string& bundle, Words more = {});
  Running start_apply(const std::string& bundle);

  // What a command prints with -o json.
  Json json(const std::string& command, Words more = {});

  // Each like "2 failed upgrade".
  Words revisions();

  Words record_secrets();
  void set_in_head(std::string_view key, std::string_view text);
  std::string value_in(std::string_view config_map) {
    return string_at(get("ConfigMap", config_map), "data.v");
  }

  // Lets the Pod that was held by `never-ready` go on.
  void release_pod(const std::string& app);

  // `metadata` and `more` are further members, each after a comma.
  static std::string config(std::string_view name, std::string_view value = "1",
                            std::string_view metadata = "");
  static std::string workload(std::string_view name, std::string_view behavior = "run",
                              std::string_view kind = "Deployment", std::string_view more = "");
  static std::string claim(std::string_view name);
  static std::string widget(std::string_view name, std::string_view metadata = "");
  static std::string widget_crd();

  // A namespace $NS-b.
  static std::string annex();
};

MATCHER_P(saying, text, "") { return contains(arg.text(), text); }
MATCHER_P(fails_saying, text, "") { return arg.code == 1 && contains(arg.text(), text); }
MATCHER_P(succeeds_saying, text, "") { return arg.code == 0 && contains(arg.text(), text); }

}  // namespace keelson::e2e
