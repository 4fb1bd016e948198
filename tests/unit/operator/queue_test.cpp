#include <gmock/gmock.h>

#include "base/text.hpp"
#include "operator/bindings/contexts.hpp"
#include "operator/hooks/kind_finder.hpp"
#include "unit/operator/files.hpp"

namespace keelson::modules {
namespace {

using testing::ElementsAre;

Item item_of(std::string_view object, std::string filter_result = {}) {
  return {object.empty() ? nullptr : std::make_shared<const std::string>(object), std::move(filter_result)};
}

std::string told(const ObjectEvents& events) {
  std::string text;
  for (const ObjectEvent& event : events)
    text += format("{} {};", to_string(event.type), members_of(event.item));
  return text;
}

TEST(BindingSnapshot, HasAnEventOnlyWhenTheFilterResultChanges) {
  Snapshot snapshot;
  EXPECT_EQ(told(snapshot.put({"n", "a"}, "u", "1", item_of("1", "true"))),
            R"(Added "object":1,"filterResult":true;)");
  EXPECT_EQ(told(snapshot.put({"n", "a"}, "u", "2", item_of("2", "true"))), "");
  std::string text;
  snapshot.write(text);
  EXPECT_EQ(text, R"([{"object":2,"filterResult":true}])");
  EXPECT_EQ(told(snapshot.put({"n", "a"}, "u", "3", item_of("", "3"))), R"(Modified "filterResult":3;)");
  EXPECT_EQ(told(snapshot.put({"n", "a"}, "other", "4", item_of("", "3"))),
            R"(Deleted "filterResult":3;Added "filterResult":3;)");
}

TEST(BindingSnapshot, LosesOnlyWhatAListingOfItsScopeLacks) {
  Snapshot snapshot;
  snapshot.put({"a-b", "x"}, "u", "1", item_of("3"));
  snapshot.put({"a", "y"}, "u", "1", item_of("2"));
  snapshot.put({"a", "x"}, "u", "1", item_of("1"));
  snapshot.doubt({"a", ""});
  snapshot.confirm({"a", "x"});
  EXPECT_EQ(told(snapshot.erase_doubted({"a", ""})), R"(Deleted "object":2;)");
  std::string text;
  snapshot.write(text);
  EXPECT_EQ(text, R"([{"object":1},{"object":3}])");
}

TEST(BindingContexts, HaveTheFormOfTheirTrigger) {
  const Hook hook = parse_hook({.name = "m"}, "h", R"(
schedule: [{name: 'say "tick"', crontab: '@daily'}]
kubernetes:
- {name: plain, kind: Pod}
- {name: grouped, kind: Pod, group: g, includeSnapshotsFrom: [plain]}
)")
                        .value();
  Snapshot plain;
  plain.put({"n", "a"}, "u", "1", item_of("1"));
  const std::vector<Trigger> triggers{
      {Trigger::Type::Schedule},
      {Trigger::Type::Synchronization},
      {.type = Trigger::Type::Event, .event = {WatchEvent::Deleted, item_of("2", "null")}},
      {Trigger::Type::Event},
      {Trigger::Type::Synchronization, 1}};
  EXPECT_EQ(parse_json(binding_contexts(hook, {&plain}, triggers, 10'000).text).value(), yaml(R"(
- {binding: 'say "tick"', type: Schedule}
- {binding: plain, type: Synchronization, objects: [{object: 1}]}
- {binding: plain, type: Event, watchEvent: Deleted, object: 2, filterResult: null}
- {binding: plain, type: Event, watchEvent: Added}
- {binding: grouped, type: Group, groupName: g, snapshots: {plain: [{object: 1}], grouped: []}}
)"));
  EXPECT_EQ(binding_contexts(hook, {&plain}, triggers, 60).count, 2U);
  EXPECT_EQ(lifecycle_contexts(hook, {&plain}, "onStartup"), R"([{"binding":"onStartup"}])");
  EXPECT_EQ(lifecycle_contexts(hook, {&plain}, "afterHelm"),
            R"([{"binding":"afterHelm","snapshots":{"plain":[{"object":1}],"grouped":[]}}])");
}

struct HookQueue : testing::Test {
  void add(const std::string& file, Trigger trigger) { enqueue(queue, {"m", file}, std::move(trigger), {}); }
  void add_event(const std::string& file, std::size_t binding, std::string group = {}) {
    add(file, {Trigger::Type::Event, binding, std::move(group)});
  }

  // Each is the hook, and the binding of each of its contexts.
  std::vector<std::string> runs() {
    std::vector<std::string> taken;
    while (!queue.empty()) {
      const HookRun run = take_run(queue, 0);
      taken.push_back(run.hook.file);
      for (const Trigger& trigger : run.triggers) taken.back() += std::to_string(trigger.binding);
    }
    return taken;
  }

  Queue queue;
};

TEST_F(HookQueue, CombinesNeighboursAndKeepsTheLastOfAGroup) {
  add_event("a", 0);
  add_event("a", 1, "g");
  add_event("a", 2, "g");
  add_event("a", 0);
  add_event("a", 1, "g");
  add_event("b", 0);
  add_event("a", 3);
  EXPECT_THAT(runs(), ElementsAre("a0201", "b0", "a3"));
}

TEST_F(HookQueue, GathersHooksThatTakeTurnsOnceItIsLong) {
  for (int i = 0; i < 1000; ++i) {
    for (const char* file : {"a", "b"}) add_event(file, 0);
  }
  EXPECT_THAT(runs(), ElementsAre("a" + std::string(1000, '0'), "b" + std::string(1000, '0')));
}

TEST_F(HookQueue, DropsTheEventsThatASynchronizationWillShow) {
  add("a", {Trigger::Type::Synchronization, 0});
  add_event("a", 0);
  add_event("a", 1);
  add_event("b", 0);
  EXPECT_THAT(runs(), ElementsAre("a0", "a1", "b0"));
}

TEST_F(HookQueue, RepeatsOfAFailedRunAllThatMayNotFail) {
  add("a", {Trigger::Type::Event, 0, "", true});
  add("a", {Trigger::Type::Event, 1, "g", false});
  add("a", {Trigger::Type::Event, 2, "g", true});
  drop_allowed_failures(queue.front());
  EXPECT_THAT(runs(), ElementsAre("a2"));
}

TEST_F(HookQueue, ThatIsHeldUpDropsFirstWhatIsSupersededAndThenWhatCameAndWent) {
  const auto happen = [&](WatchEvent type, const std::string& uid, const std::string& state) {
    add("a", {.type = Trigger::Type::Event, .event = {type, item_of(std::string(10'000, ' '), state), uid}});
  };
  const auto states = [&] {
    std::string text;
    for (const HookRun& run : queue) {
      for (const Trigger& trigger : run.triggers)
        text += run.hook.file + trigger.event.item.filter_result + " ";
    }
    return text;
  };
  happen(WatchEvent::Added, "seen", "1");
  happen(WatchEvent::Modified, "seen", "2");
  queue.front().failures = 1;
  EXPECT_EQ(thin_out(queue, 70'000), 0U);
  for (int i = 0; i < 100; ++i) {
    happen(WatchEvent::Modified, "busy", format("-{}", i));
    add("tick", {Trigger::Type::Schedule});
    add_event("group", 0, "g");
  }
  happen(WatchEvent::Added, "brief", "3");
  happen(WatchEvent::Modified, "brief", "4");
  happen(WatchEvent::Deleted, "brief", "5");
  happen(WatchEvent::Deleted, "seen", "6");
  EXPECT_EQ(thin_out(queue, 70'000), 298U);
  EXPECT_EQ(states(), "a1 a2 a-99 tick group a3 a5 a6 ");
  EXPECT_EQ(thin_out(queue, 50'000), 2U);
  EXPECT_EQ(states(), "a1 a2 a-99 tick group a6 ");
  EXPECT_EQ(take_run(queue, 0).triggers.size(), 2U);
}

TEST(KindNames, AreKindsPluralsOrShortNamesButNoSubresources) {
  const Json discovery = yaml(R"(resources:
- {name: deployments/status, kind: Deployment}
- {name: deployments, kind: Deployment, namespaced: true, shortNames: [deploy]})");
  for (const char* name : {"deployment", "deployments", "deploy"}) {
    EXPECT_EQ(resource_named(discovery, "apps/v1", name),
              (Resource{"apps", "v1", "Deployment", "deployments"}));
  }
  EXPECT_FALSE(resource_named(discovery, "apps/v1", "pod"));
}

}  // namespace
}  // namespace keelson::modules
