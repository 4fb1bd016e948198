#include <csignal>

#include "e2e/harness.hpp"
#include "os/host.hpp"

namespace keelson::e2e {
namespace {

using testing::HasSubstr;

int pid_printed_by(Running& program) {
  const std::string out = program.await_output(" is ready\n").out;
  return static_cast<int>(parse_integer(between(out, "process ", " is ready").value_or("")).value());
}

// No cluster is involved.
class RunProcess : public Test {
 protected:
  RunProcess() { environment["KUBECONFIG"] = folder() / "no-such-file"; }
};

TEST_F(RunProcess, StreamsArgumentsAndTheExitCodePassThrough) {
  const Ran ran =
      keelson({"run", "--", "sh", "-c", "cat; echo \"$1\" >&2; exit 7", "sh", "--lease a b"}, "in");
  EXPECT_EQ(ran.code, 7);
  EXPECT_EQ(ran.out, "in");
  EXPECT_EQ(ran.err, "--lease a b\n");
  EXPECT_EQ(keelson({"run", "--", "sh", "-c", "kill -KILL $$"}).code, 128 + SIGKILL);
}

TEST_F(RunProcess, MistakesAreRefusedBeforeTheClusterIsAsked) {
  const struct {
    Words arguments;
    int code;
    const char* says;
  } cases[] = {
      {{"run", "--lease", "a"}, 2, "no command"},
      {{"run", "--lease", "", "--", "true"}, 2, "--lease is empty"},
      {{"run", "--lease", "a/b/c", "--", "true"}, 2, "cannot be a Lease's name"},
      {{"run", "--lease", "a", "--lease-duration", "10s", "--", "true"}, 2, "no time to stop"},
      {{"run", "--lease", "a", "--retry-period", "9s", "--", "true"}, 2, "1.2 times"},
      {{"run", "--wait-for", "Widget", "--", "true"}, 2, "PLURAL.GROUP"},
      {{"run", "--lease", "a", "--", "./no-such-program"}, 127, "not an executable file"},
  };
  for (const auto& [arguments, code, says] : cases) {
    const Ran ran = keelson(arguments);
    EXPECT_EQ(ran.code, code) << ran;
    EXPECT_THAT(ran.err, HasSubstr(says));
  }
}

TEST_F(RunProcess, SignalsReachTheCommandAndWhatItLeavesBehindIsEnded) {
  const std::string script =
      "trap 'echo reloaded' HUP; trap 'exit 3' TERM; sleep 600 & "
      "echo process $! is ready; while :; do wait; done";
  Running running = start_keelson({"run", "--", "sh", "-c", script});
  const int helper = pid_printed_by(running);
  running.signal(SIGHUP);
  running.await_output("reloaded");
  EXPECT_TRUE(os::is_process_alive(helper));
  running.signal(SIGTERM);
  EXPECT_EQ(running.wait().code, 3);
  EXPECT_FALSE(os::is_process_alive(helper));
}

TEST_F(RunProcess, TheWholeGroupDiesWithKeelson) {
  Running running =
      start_keelson({"run", "--", "sh", "-c", "trap '' TERM; sleep 600 & echo process $! is ready; wait"});
  const int helper = pid_printed_by(running);
  running.signal(SIGKILL);
  eventually("the command's child to die", [&] { return !os::is_process_alive(helper); });
}

TEST_F(RunProcess, AsProcessOneItCollectsOrphansAndHeedsSignals) {
  Words words{"--user", "--map-root-user", "--pid", "--fork", "--kill-child"};
  const auto unshared = [&](const Words& command) {
    Words all = words;
    all.insert(all.end(), command.begin(), command.end());
    return run("unshare", all);
  };
  if (!os::find_program("unshare") || unshared({"true"}).code != 0) GTEST_SKIP() << "no PID namespaces here";
  // A zombie still takes signal 0, so the loop ends only when the orphan has been collected.
  const std::string script =
      "echo parent $PPID; orphan=$(sleep 600 >/dev/null & echo $!); kill $orphan; "
      "while kill -0 $orphan 2>/dev/null; do :; done; "
      "trap 'exit 5' TERM; kill -TERM 1; while :; do :; done";
  const Ran ran = unshared({keelson_path(), "run", "--", "sh", "-c", script});
  EXPECT_EQ(ran.out, "parent 1\n");
  EXPECT_EQ(ran.code, 5) << ran;
}

class RunLease : public Test {
 protected:
  static Words briefly() { return {"--lease-duration=5s", "--renew-deadline=3s", "--retry-period=1s"}; }

  // Its command outlives SIGTERM, and so does the child whose id it prints.
  Running contend(const std::string& identity, Words flags, const std::string& script = kStubborn) {
    flags.insert(flags.begin(), {"run", "--lease", "$NS/leader", "--lease-identity", identity});
    flags.insert(flags.end(), {"--", "sh", "-c", script});
    return start_keelson(flags);
  }

  Running controller_manager() {
    return {runtime(),
            {.program = sandbox().programs().controller_manager,
             .arguments = {"--kubeconfig=" + kubeconfig(), "--secure-port=0", "--controllers=-ttl",
                           "--leader-elect-resource-namespace=" + ns(), "--leader-elect-resource-name=leader",
                           "--leader-elect-lease-duration=4s", "--leader-elect-renew-deadline=3s",
                           "--leader-elect-retry-period=250ms"},
             .die_with_parent = true}};
  }

  std::string holder() { return string_at(get("Lease", "leader"), "spec.holderIdentity"); }

  Json await_holder_other_than(std::string_view identity) {
    return await("Lease", "leader", [&](const Json& lease) {
      const auto name = text_at(lease, "spec.holderIdentity");
      return !name.empty() && name != identity;
    });
  }

  // Until its renewals have spanned more than its duration, or it has changed hands.
  void outlast_duration() {
    const Json first = get("Lease", "leader");
    const auto renewed = [](const Json& lease) {
      return parse_time(text_at(lease, "spec.renewTime")).value();
    };
    const Duration duration = 1s * integer_at(first, "spec.leaseDurationSeconds").value();
    await("Lease", "leader",
          [&](const Json& lease) { return renewed(lease) > renewed(first) + duration + 500ms; });
  }

  static constexpr const char* kStubborn =
      "trap '' TERM; sleep 600 & trap 'echo asked to stop' TERM; echo process $! is ready; while :; do wait; "
      "done";
  static constexpr const char* kObliging = "trap 'exit 0' TERM; sleep 600 & echo process $! is ready; wait";
};

TEST_F(RunLease, ItWaitsOutALivingControllerManagerAndSucceedsADeadOne) {
  Running rival = controller_manager();
  const std::string rivals_name = string_at(await_holder_other_than(""), "spec.holderIdentity");
  Running ours = contend("ours", {}, kObliging);
  ours.await_output("held by " + rivals_name);
  outlast_duration();
  EXPECT_EQ(holder(), rivals_name);
  EXPECT_EQ(ours.await_output("held by").out, "");

  rival.signal(SIGKILL);
  ours.await_output("is ready");
  EXPECT_EQ(holder(), "ours");
  EXPECT_EQ(integer_at(get("Lease", "leader"), "spec.leaseTransitions"), 1);
}

TEST_F(RunLease, AControllerManagerWaitsForItAndLeadsOnlyOnceTheGroupOfASuspendedOneIsDead) {
  Running ours = contend("ours", briefly());
  const int helper = pid_printed_by(ours);
  Running rival = controller_manager();
  rival.await_output("to acquire leader lease");
  outlast_duration();
  EXPECT_EQ(holder(), "ours");
  EXPECT_TRUE(os::is_process_alive(helper));

  ours.signal(SIGSTOP);
  const std::string rivals_name = string_at(await_holder_other_than("ours"), "spec.holderIdentity");
  EXPECT_FALSE(os::is_process_alive(helper));
  ours.signal(SIGCONT);
  const Ran ran = ours.wait();
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr("lease-lost"));
  EXPECT_EQ(holder(), rivals_name);
}

TEST_F(RunLease, OnExitTheLeasePassesWithoutExpiring) {
  const Words for_an_hour{"--lease-duration=1h"};
  Running first = contend("first", for_an_hour, kObliging);
  const int helper = pid_printed_by(first);
  Running second = contend("second", for_an_hour, kObliging), third = contend("third", {}, kObliging);
  second.await_output("held by first");
  third.await_output("held by first");
  third.signal(SIGTERM);
  EXPECT_EQ(third.wait().code, 128 + SIGTERM);
  EXPECT_EQ(holder(), "first");

  first.signal(SIGTERM);
  second.await_output("is ready");
  EXPECT_FALSE(os::is_process_alive(helper));
  EXPECT_TRUE(succeeded(first.wait()));

  Running rival = controller_manager();
  rival.await_output("to acquire leader lease");
  second.signal(SIGTERM);
  EXPECT_EQ(integer_at(await_holder_other_than("second"), "spec.leaseTransitions"), 2);
}

TEST_F(RunLease, ALeaderThatCannotRenewIsAskedToStopAndThenKilledBeforeTheNextLeads) {
  put(R"(
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: lead},
 rules: [{apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: lead},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: lead}, subjects: [{kind: User,
     name: $NS}]})");
  eventually("the rights", [&] {
    return kubectl({"auth", "can-i", "update", "leases", "--as", "$NS"}).code == 0;
  });
  Words flags = briefly();
  flags.push_back("--as=$NS");
  Running first = contend("first", flags);
  const int helper = pid_printed_by(first);
  Running second = contend("second", {}, format("kill -0 {} 2>/dev/null || echo alone", helper));
  remove("RoleBinding", "lead");

  EXPECT_EQ(second.wait().out, "alone\n");
  const Ran ran = first.wait();
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.out, HasSubstr("asked to stop"));
  EXPECT_THAT(ran.err, HasSubstr("could not be renewed for 3s"));
}

TEST_F(RunLease, ALeaseThatIsTakenEndsTheCommandAndIsLeftToItsNewHolder) {
  Running ours = contend("ours", {"--lease-duration=1h", "--retry-period=100ms"});
  const int helper = pid_printed_by(ours);
  patch("Lease", "leader", "{spec: {holderIdentity: usurper}}");
  const Ran ran = ours.wait();
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ran.err, HasSubstr("taken by another"));
  EXPECT_FALSE(os::is_process_alive(helper));
  EXPECT_EQ(holder(), "usurper");
}

}  // namespace
}  // namespace keelson::e2e
