#include "operator/steps/reconciler.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "base/scope_exit.hpp"
#include "base/text.hpp"
#include "client/state.hpp"
#include "manifest/kinds.hpp"
#include "ops/status/apps.hpp"
#include "support/captured_console.hpp"
#include "unit/ops/world.hpp"

namespace keelson::modules {
namespace {

using ops::world::World;
using testing::ElementsAre;

// The real operations, on the fake cluster. Every chart is one ConfigMap that holds its module's `size`.
struct ClientOnFakeCluster final : AppClient {
  explicit ClientOnFakeCluster(World& on) : world(on) {}

  Result<Bundle, Diagnostics> load(const Source& source, const LoadOptions& options) override {
    const Json values = parse_json(source.chart.values.at(0)).value();
    const std::string size = string_at(member(values, options.app.name), "size");
    return make_bundle({.objects = {test::config_map("default", options.app.name, {{"size", size}})}});
  }

  Result<AppSummary> history(const InspectOptions& options) override {
    cluster::Api api{world.loop, world.server};
    return ops::history(api, {options.app.ns, options.app.name});
  }

  Outcome apply(Bundle bundle, const ApplyOptions& options, const Observer& observer) override {
    world.app.name = options.app.name;
    return run(world.apply(bundle.contents().objects, options), observer);
  }

  Outcome rollback(int revision, const ApplyOptions& options, const Observer& observer) override {
    world.app.name = options.app.name;
    return run(world.rollback(revision, options), observer);
  }

  Outcome remove(const DeleteOptions& options, const Observer& observer) override {
    world.app.name = options.app.name;
    return run(world.remove(options), observer);
  }

  Result<ModuleCrds, Diagnostics> load_crds(const Module&) override { throw std::logic_error{"no CRDs"}; }
  Outcome ensure_crds(Bundle, const ApplyOptions&, const Observer&) override {
    throw std::logic_error{"no CRDs"};
  }

  Outcome run(const ops::world::Command& command, const Observer& observer) {
    const ops::world::Report report = world.run(command);
    std::ranges::for_each(report.events, observer);
    return static_cast<const Outcome&>(report);
  }

  World& world;
};

// Each module has one beforeHelm hook.
struct ScriptedHooks final : HookRunner {
  Result<std::vector<Hook>> discover(const Module& module) override {
    return std::vector<Hook>(module.name.empty() ? 0 : 1, {"hook", {{"beforeHelm", 1}}});
  }

  Result<HookOutput> run(const Module& module, const Hook&, const std::string&,
                         const HookInput& input) override {
    runs.push_back(format("{} {}", module.name, text_at(member(input.values, module.key), "size")));
    if (auto ran = script(module.name); !ran) return ran.error();
    return HookOutput{};
  }

  Result<EnabledResult> run_enabled_script(const Module&, const HookInput&) override {
    throw std::logic_error{"no scripts"};
  }

  std::function<Result<>(const std::string& module)> script = [](const std::string&) { return Result<>{}; };
  std::vector<std::string> runs;  // "MODULE SIZE"
};

// The modules db and web, which are installed in that order.
struct OperatorLoop : testing::Test {
  OperatorLoop() {
    for (const char* module : {"010-db", "020-web"}) {
      std::filesystem::create_directory(folder.path() / module);
      EXPECT_TRUE(os::write_file(folder.path() / module / "Chart.yaml", "name: chart"));
    }
    world.server.put(test::config_map(
        "default", options.config_map,
        {{"dbEnabled", "true"}, {"db", "size: small"}, {"webEnabled", "true"}, {"web", "size: small"}}));
    leading.spawn([this] { reconciler.run(); });
  }

  static ObjectKey key_for(const std::string& name) { return kinds::kConfigMap.key("default", name); }
  std::string size_of(const std::string& module) {
    return string_at(world.server.get(key_for(module)), "data.size");
  }
  void edit(const std::string& name, const std::string& key, std::string_view value) {
    world.server.edit(key_for(name), JsonObject{{"data", JsonObject{{key, value}}}});
  }
  void configure(const std::string& key, std::string_view value) { edit(options.config_map, key, value); }
  void pass(Duration time) { world.loop.sleep(time); }

  Json status() {
    const LeaderStatus leader = reconciler.leader_status();
    return status_of({}, config_watcher.current(), &leader);
  }
  bool has_converged() { return at(status(), "converged") == true; }
  RunTotals totals_of(const WorkId& id) { return reconciler.leader_status().totals[id]; }

  std::optional<Duration> hook_ended;  // A hook that is still running unwinds with the reconciler.
  World world;
  os::TemporaryFolder folder = os::TemporaryFolder::create("modules").value();
  Options options{.ns = "default", .modules = {folder.path()}};
  test::CapturedConsole log;
  cluster::Api api{world.loop, world.server};
  Journal journal{log.console.err, api, options.ns, options.config_map};
  ClientOnFakeCluster client{world};
  ScriptedHooks hooks;
  Context context{api, options, journal, client, hooks};
  ConfigWatcher config_watcher{context};
  Reconciler reconciler{context, config_watcher, {}};
  TaskGroup leading{world.loop};
};

TEST_F(OperatorLoop, InstallsModulesInOrderAndThenWritesNothing) {
  pass(10s);
  ASSERT_TRUE(has_converged()) << log.err;
  EXPECT_LT(world.server.first_write_at(key_for("db")).value(),
            world.server.first_write_at(key_for("web")).value());
  const std::size_t writes = world.server.writes().size();
  pass(2min);
  EXPECT_EQ(world.server.writes().size(), writes);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small"));
}

TEST_F(OperatorLoop, RetriesAFailedModuleAfterGrowingPausesWhileLaterOnesWait) {
  std::vector<Duration> tries;
  hooks.script = [&](const std::string& module) -> Result<> {
    if (module == "db") tries.push_back(world.time.elapsed());
    if (tries.size() > 3) return {};
    return Diagnostic{.code = "hook-failed", .message = "not yet"};
  };
  pass(5s);
  EXPECT_EQ(text_at(items_at(status(), "errors").at(0), "module"), "db");
  EXPECT_FALSE(world.server.has(key_for("web")));

  pass(15s);
  ASSERT_EQ(tries.size(), 4U);
  EXPECT_THAT(
      (std::vector{(tries[1] - tries[0]) / 1s, (tries[2] - tries[1]) / 1s, (tries[3] - tries[2]) / 1s}),
      ElementsAre(1, 2, 4));
  EXPECT_EQ(totals_of({Step::Install, "db"}).failures, 3U);
  EXPECT_EQ(size_of("web"), "small");
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, HealsAnEditAndADeletionWithoutRunningHooks) {
  pass(10s);
  edit("db", "size", "wrong");
  world.server.remove(key_for("web"));
  pass(10s);
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_EQ(size_of("web"), "small");
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small"));
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, HealsDriftThatItsWatchMissed) {
  pass(10s);
  world.server.inject = [](const test::Call&) { return test::Mishap::unreachable(); };
  world.server.cut_watches();
  pass(1s);
  edit("db", "size", "wrong");
  world.server.expire_history();
  pass(1s);
  ASSERT_EQ(size_of("db"), "wrong");
  world.server.inject = nullptr;
  pass(10s);
  EXPECT_EQ(size_of("db"), "small");
}

TEST_F(OperatorLoop, CancelsWorkWhoseInputHasChanged) {
  hooks.script = [&](const std::string&) -> Result<> {
    if (hook_ended) return {};
    const ScopeExit note{[&] { hook_ended = world.time.elapsed(); }};
    pass(1h);
    return {};
  };
  pass(10s);
  ASSERT_FALSE(hook_ended);
  configure("db", "size: large");
  pass(10s);
  EXPECT_LT(hook_ended.value(), 11s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "db large", "web small"));
  EXPECT_EQ(size_of("db"), "large");
  EXPECT_EQ(totals_of({Step::Install, "db"}).runs, 1U);
  EXPECT_EQ(totals_of({Step::Install, "db"}).failures, 0U);
}

TEST_F(OperatorLoop, AConfigChangeReachesOnlyItsModuleAndDisablingRemovesIt) {
  pass(10s);
  configure("web", "size: large");
  pass(10s);
  EXPECT_THAT(hooks.runs, ElementsAre("db small", "web small", "web large"));
  EXPECT_EQ(size_of("web"), "large");

  configure("webEnabled", "false");
  pass(10s);
  EXPECT_FALSE(world.server.has(key_for("web")));
  EXPECT_EQ(size_of("db"), "small");
  EXPECT_TRUE(has_converged()) << log.err;
}

TEST_F(OperatorLoop, KeepsTheLastGoodConfigWhileTheConfigMapIsBad) {
  pass(10s);
  configure("web", "size: [");
  edit("web", "size", "wrong");
  pass(10s);
  EXPECT_EQ(text_at(items_at(status(), "errors").at(0), "code"), "bad-config-map");
  EXPECT_EQ(size_of("web"), "small");
}

}  // namespace
}  // namespace keelson::modules
