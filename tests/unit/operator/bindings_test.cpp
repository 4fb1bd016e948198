#include "base/scope_exit.hpp"
#include "unit/operator/operator_loop.hpp"

namespace keelson::modules {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Each run of an added hook leaves a line in `trace`: its name, then its contexts in brief.
struct BoundHooks : OperatorLoop {
  using Body = std::function<Result<HookOutput>()>;

  BoundHooks() {
    world.server.put(test::namespace_named("shop"));
    pass(1ms);
    unpaint("kube-root-ca.crt");
  }

  // A `kubernetes` binding for the ConfigMaps in shop, which sees each as "NAME=COLOUR".
  static std::string paints(std::string_view more = {}) {
    return format(R"({{kind: ConfigMap, namespace: {{nameSelector: {{matchNames: [shop]}}}},
                       jqFilter: '.metadata.name + "=" + .data.colour', {}}})",
                  more);
  }
  static std::string watching(std::string_view more = {}) { return format("kubernetes: [{}]", paints(more)); }

  static std::string brief(const Json& context) {
    std::string text = string_at(context, text_at(context, "type").empty() ? "binding" : "type");
    if (text == "Event")
      text = format("{} {}", text_at(context, "watchEvent"), text_at(context, "filterResult"));
    for (const char* items : {"objects", "snapshots.kubernetes"}) {
      for (const Json& item : items_at(context, items)) text += " " + string_at(item, "filterResult");
    }
    return text;
  }

  void add_hook(
      const std::string& module, const std::string& name, const std::string& config,
      const Body& body = [] { return HookOutput{}; }) {
    const std::string file = module.empty() ? name : "hooks/" + name;
    const os::Path root =
        module.empty() ? global_folder.path() : folder.path() / (module == "db" ? "010-db" : "020-web");
    std::filesystem::create_directories((root / file).parent_path());
    ASSERT_TRUE(os::write_file(root / file, config, os::Access::Program));
    hooks.added[{module, file}] = {config, [this, name, body](const Json& contexts) {
                                     std::vector<std::string> briefs;
                                     for (const Json& one : items_at(contexts)) briefs.push_back(brief(one));
                                     trace.push_back(format("{}: {}", name, join(briefs, ", ")));
                                     return body();
                                   }};
  }

  Body taking(Duration time) {
    return [this, time] {
      pass(time);
      return HookOutput{};
    };
  }
  static Body failing_while(const bool& is_broken) {
    return [&is_broken]() -> Result<HookOutput> {
      if (is_broken) return Diagnostic{.code = "hook-failed", .message = "broken"};
      return HookOutput{};
    };
  }
  static HookOutput setting(const std::string& section, const std::string& key, std::string_view value) {
    return {.values = {{.path = {section, key}, .value = Json(value)}}};
  }

  void paint(const std::string& name, std::string_view colour, std::string_view ns = "shop") {
    world.server.put(test::config_map(ns, name, {{"colour", colour}}));
  }
  void unpaint(const std::string& name) { world.server.remove(kinds::kConfigMap.key("shop", name)); }

  std::vector<std::string> runs_within(Duration time) {
    pass(time);
    return std::exchange(trace, {});
  }
  std::ptrdiff_t calls_in_shop(test::Verb verb) {
    return std::ranges::count_if(world.server.calls(), [&](const test::Call& call) {
      return call.verb == verb && call.key.ns == "shop";
    });
  }
  std::string first_error() { return string_at(items_at(status(), "errors").at(0), "message"); }
};

TEST_F(BoundHooks, StartBetweenOnStartupAndBeforeHelmAndStopAfterTheDeleteHooks) {
  paint("a", "red");
  add_hook(
      "web", "all",
      "onStartup: 1\nbeforeHelm: 1\nafterDeleteHelm: 1\nschedule: [{crontab: '@every 8s'}]\n" + watching());
  EXPECT_THAT(runs_within(10s), ElementsAre("all: onStartup", "all: Synchronization a=red",
                                            "all: beforeHelm a=red", "all: Schedule"));
  paint("a", "blue");
  EXPECT_THAT(runs_within(1s), ElementsAre("all: Modified a=blue"));
  configure("webEnabled", "false");
  EXPECT_THAT(runs_within(2s), ElementsAre("all: afterDeleteHelm a=blue"));

  const auto watches = calls_in_shop(test::Verb::Watch);
  paint("b", "red");
  EXPECT_THAT(runs_within(5min), IsEmpty());
  EXPECT_EQ(calls_in_shop(test::Verb::Watch), watches);
}

TEST_F(BoundHooks, ThatNeverStartedStillGiveTheDeleteHooksCurrentSnapshots) {
  paint("a", "red");
  pass(5s);
  // While db fails, web is not installed again.
  hooks.script = [](const std::string&) -> Result<> { return Diagnostic{.code = "hook-failed"}; };
  configure("db", "size: large");
  add_hook("web", "before", "beforeDeleteHelm: 1", [this] {
    paint("a", "blue");
    return taking(1s)();
  });
  add_hook("web", "after", "afterDeleteHelm: 1\n" + watching());
  EXPECT_THAT(runs_within(5s), IsEmpty());
  configure("webEnabled", "false");
  EXPECT_THAT(runs_within(5s), ElementsAre("before: beforeDeleteHelm", "after: afterDeleteHelm a=blue"));
}

TEST_F(BoundHooks, ShareAWatchAndAskForNothingElseWhenIdle) {
  add_hook("db", "early", watching());
  pass(5s);
  paint("a", "red");
  add_hook("web", "late", watching());
  EXPECT_THAT(runs_within(5s),
              ElementsAre("early: Synchronization", "early: Added a=red", "late: Synchronization a=red"));
  EXPECT_EQ(calls_in_shop(test::Verb::Watch), 1);

  const std::size_t others = world.server.calls().size() - world.server.count(test::Verb::Watch);
  pass(10min);
  EXPECT_EQ(world.server.calls().size() - world.server.count(test::Verb::Watch), others);

  configure("dbEnabled", "false");
  pass(5s);
  unpaint("a");
  EXPECT_THAT(runs_within(5s), ElementsAre("late: Deleted a=red"));
}

TEST_F(BoundHooks, MissNothingAcrossALostConnectionOrAnExpiredVersion) {
  for (const char* name : {"changed", "gone", "reborn", "same"}) paint(name, "red");
  add_hook("web", "h", watching());
  runs_within(5s);
  const auto while_cut_off = [&](const Work& meddle) {
    world.server.inject = [](const test::Call&) { return test::Mishap::unreachable(); };
    world.server.cut_watches();
    pass(1s);
    meddle();
    pass(1s);
    world.server.inject = nullptr;
    return runs_within(20s);
  };
  EXPECT_THAT(while_cut_off([&] {
                paint("brief", "red");
                unpaint("brief");
              }),
              ElementsAre("h: Added brief=red, Deleted brief=red"));
  EXPECT_THAT(
      while_cut_off([&] {
        paint("changed", "blue");
        unpaint("gone");
        unpaint("reborn");
        paint("reborn", "red");
        world.server.expire_history();
      }),
      ElementsAre("h: Modified changed=blue, Deleted reborn=red, Added reborn=red, Deleted gone=red"));
}

TEST_F(BoundHooks, FollowNamespacesAsTheirLabelsChange) {
  const auto label_shop = [&](const Json& team) {
    world.server.edit(kinds::kNamespace.key("", "shop"),
                      JsonObject{{"metadata", JsonObject{{"labels", JsonObject{{"team", team}}}}}});
  };
  paint("a", "red");
  add_hook("web", "h",
           "kubernetes: [{kind: configmaps, jqFilter: .metadata.name, namespace: {labelSelector: "
           "{matchLabels: {team: x}}}}]");
  EXPECT_THAT(runs_within(5s), ElementsAre("h: Synchronization"));
  label_shop("x");
  EXPECT_THAT(runs_within(5s), ElementsAre("h: Added a"));
  label_shop(nullptr);
  EXPECT_THAT(runs_within(5s), ElementsAre("h: Deleted a"));
  paint("b", "red");
  EXPECT_THAT(runs_within(5s), IsEmpty());
}

TEST_F(BoundHooks, TakeABurstInAFewRunsHoweverQuickTheyAre) {
  add_hook("web", "one", watching());
  add_hook("web", "two", watching());
  runs_within(5s);
  for (int i = 0; i < 300; ++i) {
    paint(format("n{}", i), "red");
    pass(10ms);
  }
  const auto runs = runs_within(5s);
  EXPECT_LE(runs.size(), 4U);
  EXPECT_EQ(std::ranges::count(join(runs, ""), '='), 600);
}

TEST_F(BoundHooks, AreRepeatedWithTheirContextsAndHoldUpOnlyTheirQueue) {
  bool is_broken = false;
  add_hook("db", "strict", watching("queue: slow"), failing_while(is_broken));
  add_hook("web", "behind", watching("queue: slow"));
  add_hook("web", "lenient", watching("allowFailure: true"), failing_while(is_broken));
  runs_within(5s);
  is_broken = true;
  paint("a", "red");
  EXPECT_THAT(runs_within(5s), testing::UnorderedElementsAre("lenient: Added a=red", "strict: Added a=red",
                                                             "strict: Added a=red", "strict: Added a=red"));
  EXPECT_EQ(first_error(), "broken");
  EXPECT_THAT(render_status(status()), testing::ContainsRegex("slow +2 +retrying +db +hooks/strict"));
  is_broken = false;
  EXPECT_THAT(runs_within(5s), ElementsAre("strict: Added a=red", "behind: Added a=red"));
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(BoundHooks, ThatKeepFailingDoNotFillTheMemory) {
  bool is_broken = false;
  add_hook("web", "h", watching(), failing_while(is_broken));
  runs_within(5s);
  is_broken = true;
  for (int i = 0; i < 100; ++i) {
    world.server.put(
        test::config_map("shop", "a", {{"colour", std::to_string(i)}, {"bulk", std::string(500'000, 'x')}}));
    pass(i < 40 ? 1s : 10ms);
  }
  runs_within(1min);
  EXPECT_THAT(log.err, HasSubstr("queue-thinned"));
  is_broken = false;
  const auto runs = runs_within(1min);
  ASSERT_EQ(runs.size(), 2U);
  EXPECT_THAT(runs[0], testing::StartsWith("h: Added a=0, Modified a=1, "));
  EXPECT_EQ(runs[1], "h: Modified a=99");
}

TEST_F(BoundHooks, HoldBackTheInstallUntilTheyHaveSynchronized) {
  bool is_broken = true;
  add_hook("db", "unawaited", watching("queue: side, waitForSynchronization: false"), taking(1h));
  add_hook("web", "awaited", watching(), failing_while(is_broken));
  pass(5s);
  paint("a", "red");
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_FALSE(world.server.has(key_for("web")));
  EXPECT_EQ(first_error(), "broken");
  is_broken = false;
  trace.clear();
  EXPECT_THAT(runs_within(5s), ElementsAre("awaited: Synchronization a=red"));
  EXPECT_EQ(size_of("web"), "small");
}

TEST_F(BoundHooks, InstallTheirModuleAgainOnlyWhenTheyChangeItsValues) {
  std::string size = "medium";
  add_hook("web", "h", watching(), [&] { return setting("web", "size", size); });
  pass(5s);
  paint("a", "red");
  pass(5s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web medium"));
  size = "large";
  paint("a", "blue");
  pass(5s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web medium", "web large"));
  EXPECT_EQ(size_of("web"), "large");
}

TEST_F(BoundHooks, InTheMainQueueNeverOverlapTheirModulesInstall) {
  add_hook("web", "install", "afterHelm: 1", taking(10s));
  add_hook("web", "main", watching("executeHookOnSynchronization: false"), taking(10s));
  add_hook("web", "side", watching("executeHookOnSynchronization: false, queue: side"));
  add_hook("db", "other", watching("executeHookOnSynchronization: false"));
  EXPECT_THAT(runs_within(5s), ElementsAre("install: afterHelm"));
  paint("a", "red");
  EXPECT_THAT(runs_within(2s), testing::UnorderedElementsAre("side: Added a=red", "other: Added a=red"));
  EXPECT_THAT(runs_within(5s), ElementsAre("main: Added a=red"));
  configure("web", "size: large");
  EXPECT_THAT(runs_within(5s), IsEmpty());
  EXPECT_THAT(runs_within(5s), ElementsAre("install: afterHelm"));
}

TEST_F(BoundHooks, ThatKeepChangingValuesDoNotKeepARoundFromEnding) {
  const auto clock = [this](const char* section) {
    return [this, section] { return setting(section, "now", format_duration(world.time.elapsed())); };
  };
  add_hook("", "global", "schedule: [{crontab: '* * * * * *'}]", clock("global"));
  add_hook("", "end", "afterAll: 1");
  add_hook("db", "own", "schedule: [{crontab: '* * * * * *', queue: side}]", clock("db"));
  add_hook("db", "slow", "beforeHelm: 1", taking(3s));
  add_hook("web", "slow", "beforeHelm: 1", taking(3s));
  EXPECT_THAT(runs_within(1min), testing::Contains("end: afterAll").Times(testing::Ge(3)));
  EXPECT_EQ(size_of("web"), "small");
}

TEST_F(BoundHooks, KeepToTheirRateLimit) {
  add_hook("web", "h", "settings: {executionMinInterval: 1m, executionBurst: 2}\n" + watching());
  runs_within(5s);
  for (const char* name : {"a", "b", "c"}) {
    paint(name, "red");
    pass(5s);
  }
  EXPECT_THAT(runs_within(30s), ElementsAre("h: Added a=red"));
  EXPECT_THAT(runs_within(30s), ElementsAre("h: Added b=red, Added c=red"));
}

TEST_F(BoundHooks, AreBoundAfreshOnlyIfTheirConfigurationChanges) {
  add_hook("web", "kept", watching());
  add_hook("web", "changed", watching("queue: side"), [this] {
    const ScopeExit note{[this] { hook_ended = world.time.elapsed(); }};
    if (!hook_ended) pass(1h);
    return HookOutput{};
  });
  runs_within(5s);
  hooks.added.at({"web", "hooks/changed"}).config = watching("queue: other");
  ASSERT_TRUE(os::write_file(folder.path() / "020-web/hooks/changed", "new", os::Access::Program));
  EXPECT_THAT(runs_within(5s), ElementsAre("changed: Synchronization"));
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(BoundHooks, FailTheirModulesStartWithThePlaceOfWhatCannotBeWatched) {
  paint("a", "red");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"{kind: Widget}", "kubernetes[1]: the kind Widget is not served"},
      {"{kind: Pod, jqFilter: '.a |'}", "kubernetes[1]: jqFilter does not compile"},
      {"{kind: ConfigMap, nameSelector: {matchNames: [a]}, jqFilter: '.data + 1'}", "jqFilter fails"}};
  for (const auto& [binding, error] : cases) {
    add_hook("web", "h", format("kubernetes: [{}, {}]", paints(), binding));
    EXPECT_THAT(runs_within(5s), IsEmpty());
    EXPECT_THAT(first_error(), HasSubstr(error));
  }
  EXPECT_FALSE(world.server.has(key_for("web")));
}

TEST_F(BoundHooks, GoOnPastAnObjectThatTheirFilterFailsOn) {
  add_hook("web", "h",
           "kubernetes: [{kind: ConfigMap, nameSelector: {matchNames: [a, b]}, jqFilter: '.data.colour | "
           "tonumber | tostring'}]");
  runs_within(5s);
  paint("a", "red");
  paint("b", "7");
  EXPECT_THAT(runs_within(5s), ElementsAre("h: Added 7"));
  EXPECT_THAT(log.err, HasSubstr("jq-failed"));
}

TEST_F(BoundHooks, HaveTheRestOfTheirOperationsTriedAfterOneIsRefused) {
  const auto operations = parse_object_operations(R"(
{"operation": "MergePatch", "kind": "ConfigMap", "namespace": "shop", "name": "absent", "mergePatch": {}}
{"operation": "JQPatch", "kind": "ConfigMap", "namespace": "shop", "name": "a", "jqFilter": ".data.colour += \"dish\""}
)")
                              .value();
  paint("a", "red");
  bool has_meddled = false;
  world.server.inject = [&](const test::Call& call) {
    if (call.verb == test::Verb::Update && call.key.ns == "shop" && !std::exchange(has_meddled, true))
      paint("a", "green");
    return test::Mishap{};
  };
  add_hook("web", "h", "onStartup: 1", [&] {
    HookOutput output = setting("web", "size", "never");
    if (trace.size() == 1) output.objects = operations;
    return trace.size() == 1 ? output : HookOutput{};
  });
  pass(5s);
  EXPECT_EQ(text_at(world.server.get(kinds::kConfigMap.key("shop", "a")), "data.colour"), "greendish");
  EXPECT_THAT(log.err, HasSubstr("line 2 of what hooks/h wrote to $KUBERNETES_PATCH_PATH: cannot patch"));
  EXPECT_EQ(size_of("web"), "small");
  world.server.inject = nullptr;
}

}  // namespace
}  // namespace keelson::modules
