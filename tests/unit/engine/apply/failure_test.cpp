#include "applying.hpp"
#include "base/encoding.hpp"
#include "manifest/kinds.hpp"
#include "support/widgets.hpp"

namespace keelson::engine {
namespace {

using namespace test;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

using Retries = Applying;
using Blame = Applying;

TEST_F(Retries, OutlastWhatPassesByItself) {
  const std::vector<Mishap> mishaps{Mishap::status(429, "slow down", 1s),
                                    Mishap::status(500, "etcdserver: leader changed"),
                                    Mishap::status(503, "shutting down"),
                                    Mishap::status(500, R"(failed calling webhook "starting.test")"),
                                    Mishap::status(404, "the server could not find the requested resource"),
                                    Mishap::unreachable(),
                                    Mishap::lost_reply()};
  for (std::size_t i = 0; i < mishaps.size(); ++i) {
    SCOPED_TRACE(i);
    const Object settings = config_map("default", format("settings-{}", i));
    const std::size_t writes = server_.writes().size();
    refuse(settings.key, mishaps[i], time_.elapsed() + 8s);
    Outcome outcome = install_all({settings});
    EXPECT_THAT(blame(outcome), IsEmpty());
    EXPECT_EQ(outcome.actions[Action::Created], 1);
    EXPECT_GE(outcome.elapsed, 8s);
    EXPECT_LT(outcome.elapsed, 12s);
    EXPECT_LT(server_.writes().size() - writes, 20) << "they back off";
  }
}

TEST_F(Retries, AreNotSpentOnWhatIsFinal) {
  const std::vector<std::pair<Mishap, std::string>> cases{
      {Mishap::status(422, "data: Invalid value"), "invalid-object"},
      {Mishap::status(500, "failed to create typed patch object"), "invalid-object"},
      {Mishap::status(500, R"(admission webhook "a.test" denied the request)"), "denied"},
      {Mishap::status(403, "configmaps is forbidden: no"), "forbidden"},
      {Mishap::status(413, "too much"), "too-large"}};
  const Object settings = config_map("default", "settings");
  for (const auto& [mishap, code] : cases) {
    refuse(settings.key, mishap);
    EXPECT_THAT(blame(install_all({settings})), ElementsAre(code + ": settings"));
  }
  EXPECT_EQ(server_.writes().size(), cases.size());
}

TEST_F(Retries, CoverASchemaThatThisRunHasJustChanged) {
  server_.put(crd("Widget"));
  const Object widget = instance("Widget", "default", "w");
  refuse(widget.key, Mishap::status(500, "failed to create typed patch object: field not declared"), 2s);
  EXPECT_THAT(blame(install_all({with(crd("Widget"), "spec.names.singular", "widget"), widget})), IsEmpty());
}

TEST_F(Retries, AWaitSurvivesCutAndExpiredWatches) {
  const Object web = deployment("default", "web");
  server_.ready_after(web.key, 10s);
  later(5s, [&] {
    server_.put(secret("default", "newer"));
    server_.expire_history();
    server_.cut_watches();
  });
  EXPECT_EQ(install_all({web}).elapsed, 10s);
}

TEST_F(Retries, AWaitSurvivesTheRefusalsOfAServerWhoseRestartOnlyAWatchSaw) {
  const Object slow = crd("Widget");
  server_.ready_after(slow.key, 30s);
  later(5s, [&] {
    server_.inject = [](const Call& call) {
      return call.at < 8s ? Mishap::unreachable() : call.at < 12s ? Mishap::status(403) : Mishap{};
    };
    server_.cut_watches();
  });
  EXPECT_THAT(blame(install_all({slow})), IsEmpty());
}

TEST_F(Retries, AServerThatLacksANewKindDoesNotMakeItsInstanceLookDeleted) {
  const Object widget = with(instance("Widget", "default", "w"), "metadata.annotations",
                             JsonObject{{health::kWaitForAnnotation, "condition=Ready"}});
  server_.status_after(widget.key, 1s, widgets::yaml("{conditions: [{type: Ready, status: 'True'}]}"));
  server_.inject = [](const Call& call) {
    const bool lags = call.key.kind == "Widget" && !call.is_write() && call.at < 3s;
    return lags ? Mishap::status(404, "the server could not find the requested resource") : Mishap{};
  };
  EXPECT_THAT(blame(install_all({crd("Widget"), widget})), IsEmpty());
}

TEST_F(Blame, GoesToTheRootCauseWhileOtherBranchesCarryOn) {
  refuse(namespace_named("shop").key, Mishap::status(422, "metadata.name: Invalid value"));
  server_.ready_after(deployment("default", "other").key, 5s);
  const Outcome outcome = install_all({config_map("shop", "a"), namespace_named("shop"),
                                       deployment("shop", "b"), deployment("default", "other")});
  ASSERT_THAT(blame(outcome), ElementsAre("invalid-object: shop, blocking a b"));
  EXPECT_EQ(outcome.failures[0].diagnostic.where, (Location{"all.yaml", 2}));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, ElementsAre("metadata.name: Invalid value"));
  EXPECT_EQ(outcome.done, 1);
  EXPECT_EQ(outcome.elapsed, 5s);
  EXPECT_EQ(server_.writes().size(), 2);
}

TEST_F(Blame, ForOneMissingRightIsGivenOnce) {
  server_.inject = [](const Call& call) {
    const std::string words = format("secrets \"{}\" is forbidden: User cannot patch secrets", call.key.name);
    return call.is_write() ? Mishap::status(403, words) : Mishap{};
  };
  EXPECT_THAT(blame(install_all({secret("default", "a"), secret("default", "b"), secret("default", "c")})),
              ElementsAre("forbidden: a, blocking b c"));
}

TEST_F(Blame, AtATimeoutSaysWhatWasAwaitedAndWhy) {
  timeout_ = 90s;
  server_.never_ready(deployment("default", "guard").key);
  const Outcome outcome =
      install_all({config_map("default", "seen"), webhook("default", "guard", "", "configmaps"),
                   service("default", "guard"), deployment("default", "guard")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: guard, blocking guard seen"));
  EXPECT_EQ(outcome.failures[0].diagnostic.message,
            "timed out after 1m30s waiting for Deployment default/guard to be ready");
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, ElementsAre(HasSubstr("0 of 1")));
  EXPECT_EQ(outcome.elapsed, 90s);
}

TEST_F(Blame, ForAnothersDeadWebhookIsGivenOnceWithTheFlag) {
  timeout_ = 30s;
  server_.put(webhook("kube-system", "theirs", "", "configmaps"));
  const Outcome outcome = install_all({config_map("default", "a"), config_map("default", "b")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: a, blocking b"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, ElementsAre(HasSubstr("theirs.example.com")));
  EXPECT_THAT(outcome.failures[0].diagnostic.help, HasSubstr("--suspend-webhook"));
}

TEST_F(Blame, ForAnOutageQuotesTheServer) {
  timeout_ = 30s;
  refuse(secret("default", "a").key, Mishap::status(503, "etcd is down"));
  const Outcome outcome = install_all({secret("default", "a")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: a"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, ElementsAre("etcd is down"));
  EXPECT_EQ(outcome.failures[0].diagnostic.help, "run the same command again once the server answers");
}

TEST_F(Blame, ForAnOutageQuotesTheServerThoughOtherRequestsSucceed) {
  timeout_ = 30s;
  refuse(secret("default", "a").key, Mishap::status(503, "etcd is down", 20s));
  server_.ready_after(crd("Widget").key, 29s);
  const Outcome outcome = install_all({secret("default", "a"), crd("Widget")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: a"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, ElementsAre("etcd is down"));
}

TEST_F(Blame, ForAServerLostDuringAWaitIsNotPutOnTheObject) {
  const ObjectKey web = deployment("default", "web").key;
  timeout_ = 30s;
  server_.ready_after(web, 10s);
  later(5s, [this] {
    server_.inject = [](const test::Call&) { return Mishap::unreachable(); };
    server_.cut_watches();
  });
  const Outcome outcome = install_all({deployment("default", "web")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: web"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes.back(),
              testing::AllOf(HasSubstr("stopped answering"), HasSubstr("the connection was lost")));
  EXPECT_THAT(outcome.failures[0].diagnostic.help, HasSubstr("when the server is back"));
}

TEST_F(Blame, IsNotPutOnAServerForOneRequestThatStalls) {
  timeout_ = 30s;
  server_.never_ready(deployment("default", "web").key);
  server_.inject = [has_stalled = false](const test::Call& call) mutable {
    return Mishap{.delay = call.request.path == "/version" && !std::exchange(has_stalled, true) ? 1h : 0h};
  };
  const Outcome outcome = install_all({deployment("default", "web")});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: web"));
  EXPECT_THAT(outcome.failures[0].diagnostic.help, HasSubstr("--timeout"));
}

TEST_F(Blame, ForLostCredentialsEndsTheRunAtOnce) {
  server_.never_ready(deployment("default", "web").key);
  refuse(secret("default", "a").key, Mishap::status(401, "Unauthorized"));
  const Outcome outcome = install_all({deployment("default", "web"), secret("default", "a")});
  EXPECT_THAT(blame(outcome), ElementsAre("unauthorized"));
  EXPECT_EQ(outcome.elapsed, 0s);
}

TEST_F(Blame, IsTakenByAnObjectThatIsDeletedWhileAwaited) {
  const Object web = deployment("default", "web");
  server_.never_ready(web.key);
  later(4s, [&] { server_.remove(web.key); });
  const Outcome outcome = install_all({web});
  ASSERT_THAT(blame(outcome), ElementsAre("unhealthy: web"));
  EXPECT_EQ(outcome.elapsed, 4s);
}

TEST_F(Blame, NeverQuotesASecret) {
  const Object login = with(secret("default", "login"), "stringData.password", "hunter2hunter2");
  refuse(login.key, Mishap::status(422, "bad: hunter2hunter2, " + base64_encode("hunter2hunter2")));
  EXPECT_THAT(install_all({login}).failures.at(0).diagnostic.notes, ElementsAre("bad: ***, ***"));
}

TEST_F(Blame, IsNotGivenForAnInterruptWhichEndsTheRunAtOnce) {
  interrupt_at_ = 3s;
  server_.ready_after(crd("Widget").key, 5s);
  const Outcome outcome =
      install_all({crd("Widget"), instance("Widget", "default", "w"), secret("default", "s")});
  EXPECT_TRUE(outcome.interrupted);
  EXPECT_THAT(blame(outcome), IsEmpty());
  EXPECT_EQ(outcome.done, 1);
  EXPECT_EQ(outcome.elapsed, 3s);
  const std::size_t calls = server_.calls().size();
  loop_.sleep(1min);
  EXPECT_EQ(server_.calls().size(), calls) << "nothing is left running";
}

// An APIService that calls port 443 of a Service that has only 8443.
class WrongPort : public Applying {
 protected:
  WrongPort() {
    server_.put(deployment("default", "metrics"));
    server_.status_after(api_.key, 0s, widgets::yaml(R"(
conditions:
- {type: Available, status: 'False', reason: ServicePortError, message: not listening on port 443})"));
  }

  static Object service_on(int port) {
    return with(service("default", "metrics"), "spec.ports", JsonArray(1, JsonObject{{"port", port}}));
  }

  Object api_ = make_object(widgets::yaml(R"(
{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.metrics.test},
 spec: {group: metrics.test, version: v1, service: {namespace: default, name: metrics}}})"));
};

TEST_F(WrongPort, FailsAnApiServiceWithinSeconds) {
  const Outcome outcome = install_all({api_, service_on(8443)});
  ASSERT_THAT(blame(outcome), ElementsAre("stuck: v1.metrics.test"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, Contains(HasSubstr("not listening on port 443")));
  EXPECT_EQ(outcome.elapsed, 5s);
}

TEST_F(WrongPort, IsNotBelievedOfAServiceThatHasBeenMended) {
  later(1min, [this] { server_.put(api_); });
  EXPECT_THAT(blame(install_all({api_, service_on(443)})), IsEmpty());
}

TEST_F(WrongPort, FailsWhatAWebhookSeesWithinSeconds) {
  const Object seen = config_map("default", "seen");
  refuse(seen.key, Mishap::status(500, R"(failed calling webhook "a.test": no service port 443 found)"));
  const Outcome outcome = install_all({seen});
  EXPECT_THAT(blame(outcome), ElementsAre("stuck: seen"));
  EXPECT_LT(outcome.elapsed, 10s);
}

// A StatefulSet whose Pod crashes every ten seconds, from the start.
class FailFast : public Applying {
 protected:
  void SetUp() override {
    make_at(crasher_.body, "kind") = "StatefulSet";
    crasher_ = make_object(crasher_.body);
    server_.never_ready(crasher_.key);
    timeout_ = 2min;
    later(1s, [this] {
      for (int restarts = 0;; ++restarts) {
        server_.put(pod(restarts));
        loop_.sleep(10s);
      }
    });
  }

  Object pod(int restarts) const {
    return make_object(
        widgets::yaml(format(R"(
apiVersion: v1
kind: Pod
metadata:
  namespace: default
  name: db-0
  labels: {{app: db, controller-revision-hash: {}}}
  ownerReferences: [{{uid: {}}}]
status: {{containerStatuses: [{{name: main, restartCount: {}, state: {{waiting: {{reason: {}}}}}}}]}})",
                             revision_, uid_of(server_.get(crasher_.key)), restarts, reason_)));
  }

  Object crasher_ = deployment("default", "db");
  std::string revision_ = "revision-1", reason_ = "CrashLoopBackOff";
};

TEST_F(FailFast, ShowsACrashLoopAtOnceAndGivesUpAtTheThirdRestart) {
  const Outcome outcome = install_all({crasher_});
  ASSERT_THAT(blame(outcome), ElementsAre("stuck: db"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, Contains(HasSubstr("crash-looping (3 restarts)")));
  EXPECT_EQ(outcome.elapsed, 31s);
  EXPECT_TRUE(std::ranges::any_of(events_, [](const Event& event) {
    const auto* waiting = std::get_if<event::Waiting>(&event);
    return waiting != nullptr && waiting->troubled && waiting->reason.ends_with("crash-looping");
  }));
}

TEST_F(FailFast, WaitsForWhatCouldCureItAndThenForOneMoreCrash) {
  server_.ready_after(deployment("default", "cure").key, 65s);
  const Outcome outcome = install_all({crasher_, deployment("default", "cure")});
  EXPECT_THAT(blame(outcome), ElementsAre("stuck: db"));
  EXPECT_EQ(outcome.elapsed, 71s);
}

TEST_F(FailFast, GivesUpOnAPullThatKeepsFailing) {
  reason_ = "ImagePullBackOff";
  const Outcome outcome = install_all({crasher_});
  EXPECT_THAT(blame(outcome), ElementsAre("stuck: db"));
  EXPECT_LT(outcome.elapsed, 20s);
}

TEST_F(FailFast, IgnoresPodsOfAnOldRevision) {
  revision_ = "revision-0";
  server_.ready_after(crasher_.key, 90s);
  EXPECT_THAT(blame(install_all({crasher_})), IsEmpty());
}

TEST_F(FailFast, CanBeTurnedOff) {
  policy_.fail_fast = false;
  const Outcome outcome = install_all({crasher_});
  ASSERT_THAT(blame(outcome), ElementsAre("timeout: db"));
  EXPECT_THAT(outcome.failures[0].diagnostic.notes, Contains(HasSubstr("crash-looping")));
}

}  // namespace
}  // namespace keelson::engine
