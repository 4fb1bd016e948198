#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <stdexcept>

#include "base/text.hpp"
#include "client/state.hpp"
#include "manifest/kinds.hpp"
#include "operator/jq/interpreter.hpp"
#include "operator/steps/reconciler.hpp"
#include "ops/status/apps.hpp"
#include "support/captured_console.hpp"
#include "unit/ops/world.hpp"

// A leading operator on the fake cluster, in virtual time.
namespace keelson::modules {

using ops::world::World;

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

  Outcome adopt(const AdoptOptions&, const Observer&) override { throw std::logic_error{"no releases"}; }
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

// Each module has one beforeHelm hook, and those that a test adds.
struct ScriptedHooks final : HookRunner {
  using Body = std::function<Result<HookOutput>(const Json& contexts)>;

  struct Added {
    std::string config;
    Body body;
  };

  Result<std::vector<Hook>> discover(const Module& module) override {
    std::vector<Hook> hooks(module.name.empty() ? 0 : 1, {"hook", {{"beforeHelm", 1}}});
    for (const std::string& file : module.hooks) {
      hooks.push_back(parse_hook(module, file, added.at({module.name, file}).config).value());
    }
    return hooks;
  }

  Result<HookOutput> run(const Module& module, const Hook& hook, std::string contexts,
                         const HookInput& input) override {
    if (hook.file != "hook") return added.at({module.name, hook.file}).body(parse_json(contexts).value());
    runs.push_back(format("{} {}", module.name, text_at(member(input.values, module.key), "size")));
    if (auto ran = script(module.name); !ran) return ran.error();
    return HookOutput{};
  }

  Result<EnabledResult> run_enabled_script(const Module&, const HookInput&) override {
    throw std::logic_error{"no scripts"};
  }

  std::function<Result<>(const std::string& module)> script = [](const std::string&) { return Result<>{}; };
  std::map<HookId, Added> added;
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

  // A hook that is still running unwinds with the reconciler, so what hooks write to comes first.
  std::optional<Duration> hook_ended;
  std::vector<std::string> trace;
  World world;
  os::TemporaryFolder folder = os::TemporaryFolder::create("modules").value();
  os::TemporaryFolder global_folder = os::TemporaryFolder::create("global-hooks").value();
  Options options{.ns = "default", .modules = {folder.path()}, .global_hooks = global_folder.path()};
  test::CapturedConsole log;
  cluster::Api api{world.loop, world.server};
  Journal journal{log.console.err, api, options.ns, options.config_map};
  ClientOnFakeCluster client{world};
  ScriptedHooks hooks;
  JqInterpreter jq;
  Context context{api, options, journal, client, hooks, jq};
  ConfigWatcher config_watcher{context};
  Reconciler reconciler{context, config_watcher, {}};
  TaskGroup leading{world.loop};
};

}  // namespace keelson::modules
