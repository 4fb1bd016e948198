#include <gmock/gmock.h>

#include "base/text.hpp"
#include "ops/apply/apply.hpp"
#include "ops/components.hpp"
#include "ops/status/apps.hpp"
#include "support/annotated.hpp"
#include "unit/ops/world.hpp"

namespace keelson::ops::world {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

// A Deployment of its name, with a Job for each event, named after both.
Input component(const std::string& name, int release, std::vector<std::string> needs = {},
                const std::vector<std::string>& events = {"pre-install", "pre-upgrade", "pre-delete",
                                                          "post-delete"}) {
  Input input{{with(deployment("default", name), "spec.minReadySeconds", release)},
              {.sources = {{.name = name, .location = name, .needs = std::move(needs)}}}};
  for (const std::string& event : events)
    input.objects.push_back(helm_hook(job("default", format("{}-{}", name, event)), event));
  return input;
}

class Components : public testing::Test {
 protected:
  Report apply(const std::vector<Input>& parts, std::vector<std::string> only = {},
               std::string environment = {}) {
    Input input{{}, {.environment = std::move(environment), .only = std::move(only)}};
    for (const Input& part : parts) add_sources(input, part);
    return world.run([&](const Session& session) {
      ops::apply(session, input, {.app = {"default", "shop"}});
    });
  }

  static std::vector<std::string> hooks_run(const Report& report) {
    std::vector<std::string> names;
    for (const ObjectKey& key : report.objects(Action::Created)) {
      if (key.kind == "Job") names.push_back(key.name);
    }
    return names;
  }

  std::optional<std::int64_t> release_of(std::string_view name) const {
    return integer_at(world.server.get(deployment("default", name).key), "spec.minReadySeconds");
  }

  World world;
};

TEST_F(Components, OnlyOneThatChangesRunsItsHooks) {
  EXPECT_THAT(hooks_run(apply({component("web", 1), component("db", 1)})),
              UnorderedElementsAre("web-pre-install", "db-pre-install"));
  const std::size_t writes = world.server.writes().size();
  ASSERT_TRUE(apply({component("db", 1), component("web", 1)}).succeeded());
  EXPECT_EQ(world.server.writes().size(), writes);
  EXPECT_THAT(hooks_run(apply({component("db", 1), component("web", 2), component("new", 1)})),
              UnorderedElementsAre("web-pre-upgrade", "new-pre-install"));
}

TEST_F(Components, OneThatFinishedIsNotRunAgainForAnothersFailure) {
  world.server.never_ready(deployment("default", "db").key);
  ASSERT_FALSE(apply({component("web", 1), component("db", 1)}).succeeded());
  world.server.ready_after(deployment("default", "db").key, 0s);
  const Report retry = apply({component("web", 1), component("db", 2)});
  ASSERT_TRUE(retry.succeeded()) << retry.trouble();
  EXPECT_THAT(hooks_run(retry), ElementsAre("db-pre-upgrade"));
}

TEST_F(Components, OneThatLeavesRunsItsDeleteHooksOnceAndKeepsItsClaim) {
  Input db = component("db", 1);
  db.objects.push_back(claim("default", "data"));
  ASSERT_TRUE(apply({component("web", 1), db}).succeeded());
  EXPECT_THAT(hooks_run(apply({component("web", 1)})),
              UnorderedElementsAre("db-pre-delete", "db-post-delete"));

  EXPECT_THAT(world.members(),
              UnorderedElementsAre(deployment("default", "web").key, job("default", "web-pre-install").key,
                                   claim("default", "data").key));
  EXPECT_THAT(hooks_run(apply({component("web", 1)})), IsEmpty());
}

TEST_F(Components, AnObjectThatMovesToAnotherStays) {
  Input web = component("web", 1, {}, {}), db = component("db", 1, {}, {});
  Input with_settings = web;
  with_settings.objects.push_back(config_map("default", "settings"));
  ASSERT_TRUE(apply({with_settings, db}).succeeded());
  db.objects.push_back(config_map("default", "settings"));
  ASSERT_TRUE(apply({db}).succeeded());
  EXPECT_FALSE(world.server.first_delete_at(config_map("default", "settings").key));
}

TEST_F(Components, NeedsOrdersInstallingAndDeleting) {
  const ObjectKey web = deployment("default", "web").key, db = deployment("default", "db").key;
  Input front = component("web", 1, {"db"}, {});
  front.objects[0] = with(front.objects[0], "metadata.finalizers", JsonArray{"kubernetes.io/slow"});
  world.server.finalize_after("kubernetes.io/slow", 7s);
  world.server.ready_after(db, 20s);
  ASSERT_TRUE(apply({front, component("db", 1, {}, {})}).succeeded());
  EXPECT_GE(world.server.first_write_at(web), *world.server.first_write_at(db) + 20s);
  EXPECT_THAT(world.run(world.remove({.only = {"db"}})).failure_codes(), ElementsAre("component-needed"));
  ASSERT_TRUE(world.run(world.remove()).succeeded());
  EXPECT_GE(world.server.first_delete_at(db), *world.server.first_delete_at(web) + 7s);
}

TEST_F(Components, OneIsAppliedRolledBackAndDeletedAlone) {
  ASSERT_TRUE(apply({component("web", 1), component("db", 1)}).succeeded());
  ASSERT_TRUE(apply({component("web", 2)}, {"web"}).succeeded());
  ASSERT_TRUE(apply({component("db", 2)}, {"db"}).succeeded());
  ASSERT_TRUE(world.run(world.rollback({}, {.only = {"web"}})).succeeded());
  EXPECT_EQ(release_of("web"), 1);
  EXPECT_EQ(release_of("db"), 2);
  EXPECT_THAT(world.run(world.remove({.only = {"wbe"}})).failure_codes(), ElementsAre("no-such-component"));
  ASSERT_TRUE(world.run(world.remove({.only = {"web"}})).succeeded());
  EXPECT_EQ(release_of("web"), std::nullopt);
  EXPECT_EQ(release_of("db"), 2);
  EXPECT_THAT(hooks_run(world.run(world.rollback())), ElementsAre("web-pre-install"));

  std::vector<std::string> changed;
  world.run([&](const Session& session) {
    const AppSummary summary = history(session.run.api(), world.app).value();
    for (const AppRevision& revision : summary.revisions) changed.push_back(join(revision.changed, " "));
  });
  EXPECT_THAT(changed, ElementsAre("db web", "web", "db", "web", "web", "web"));
}

TEST_F(Components, AnotherEnvironmentIsRefusedBeforeAnyWrite) {
  ASSERT_TRUE(apply({component("web", 1)}, {}, "staging").succeeded());
  const std::size_t writes = world.server.writes().size();
  EXPECT_THAT(apply({component("web", 2)}, {}, "production").failure_codes(),
              ElementsAre("wrong-environment"));
  EXPECT_EQ(world.server.writes().size(), writes);
}

TEST_F(Components, ASourcesOptionsReachOnlyItsOwnObjects) {
  Input web = component("web", 1, {}, {});
  web.provenance.sources[0].ignore_fields = {"deployment:spec.minReadySeconds"};
  ASSERT_TRUE(apply({web, component("db", 1, {}, {})}).succeeded());
  for (const char* name : {"web", "db"})
    world.server.edit(deployment("default", name).key,
                      JsonObject{{"spec", JsonObject{{"minReadySeconds", 9}}}});
  ASSERT_TRUE(apply({web, component("db", 1, {}, {})}).succeeded());
  EXPECT_EQ(release_of("web"), 9);
  EXPECT_EQ(release_of("db"), 1);
}

TEST_F(Components, OnesServiceIsNotPrunedEarlyWhileItsPreDeleteHookIsDue) {
  const Object old = service("default", "old"), next = service("default", "next");
  world.server.inject = [&](const Call& call) {
    const bool clashes = call.is_write() && call.key == next.key && world.server.has(old.key);
    return clashes ? Mishap::status(
                         400, R"(admission webhook "hosts.test" denied the request: default/old has it)")
                   : Mishap{};
  };
  const auto serving = [](Input input, const Object& object) {
    input.objects.push_back(object);
    return input;
  };
  const Input web = component("web", 1, {}, {});
  ASSERT_TRUE(apply({web, serving(component("db", 1, {}, {"pre-delete"}), old)}).succeeded());
  EXPECT_THAT(apply({serving(web, next)}).failure_codes(), ElementsAre("denied"));
  EXPECT_TRUE(world.server.has(old.key));

  ASSERT_TRUE(apply({web, serving(component("db", 1, {}, {}), old)}).succeeded());
  EXPECT_EQ(apply({serving(web, next)}).trouble(), "");
  EXPECT_FALSE(world.server.has(old.key));
}

}  // namespace
}  // namespace keelson::ops::world
