#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "ops/apply/apply.hpp"
#include "ops/delete/uninstall.hpp"
#include "support/fake_cluster.hpp"
#include "support/virtual_time.hpp"

namespace keelson::ops {

// Runs operations on one app, and tells what each did, in order.
class AppStory : public testing::Test {
 protected:
  bool apply(const Objects& bundle, ApplyOptions options = {}) {
    options.app = app;
    return run([&](const Session& session) { ops::apply(session, bundle, options); });
  }
  bool roll_back() {
    return run([&](const Session& session) { rollback(session, std::nullopt, {.app = app}); });
  }
  bool remove(DeleteOptions options = {}, const Objects& file = {}) {
    options.app = app;
    return run([&](const Session& session) { uninstall(session, file, options); });
  }

  bool run(const std::function<void(const Session&)>& operation) {
    story.clear();
    const Observer observer = [this](const Event& event) {
      const auto* acted = std::get_if<event::Acted>(&event);
      if (acted != nullptr && acted->action != Action::Unchanged) {
        story.push_back(format("{} {}", acted->object.name, to_string(acted->action)));
      }
    };
    engine::Run run{time.loop, server, observer, 2min};
    operation({run, "default", {format("run {}", ++runs_), [](std::string_view) { return true; }}});
    outcome = run.finish();
    return outcome.succeeded();
  }

  std::vector<std::string> leftovers() const {
    std::vector<std::string> names;
    for (const ObjectKey& key : server.keys()) {
      if (!includes(at_first_, key)) names.push_back(to_string(key));
    }
    return names;
  }

  test::VirtualTime time;
  test::FakeCluster server{time.loop};
  AppName app{"default", "shop"};
  Outcome outcome;
  std::vector<std::string> story;  // Of the latest run.

 private:
  std::vector<ObjectKey> at_first_ = server.keys();
  int runs_ = 0;
};

}  // namespace keelson::ops
