#include "engine/pod_monitor.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/resources.hpp"
#include "manifest/conditions.hpp"
#include "manifest/hooks.hpp"
#include "manifest/kinds.hpp"

namespace keelson::engine {
namespace {

constexpr int kHopelessRestarts = 3;

// Long enough for the kubelet's second try.
constexpr Duration kHopelessPull = 15s;

// Most trouble takes longer than this to show, and many waits end sooner.
constexpr Duration kFirstLook = 300ms;

// A wide rollout changes Pods faster than is worth reviewing.
constexpr Duration kBetweenReviews = 50ms;

}  // namespace

int pods_on_down_nodes(cluster::Api& api, const Json& daemon_set) {
  const auto is_ready = [](const Json& object) { return has_condition(object, "Ready"); };
  std::vector<Json> pods = api.list(pods_of(daemon_set)).value_or(cluster::Page{}).items;
  std::erase_if(pods, [&](const Json& pod) { return is_ready(pod) || health::node_of(pod).empty(); });
  int count = 0;
  for_each_index(api.loop(), pods.size(), [&](std::size_t i) {
    const Json node = api.find({cluster::resources::kNodes, "", health::node_of(pods[i])}).value_or(nullptr);
    if (!node.is_null() && !is_ready(node)) ++count;
  });
  return count;
}

PodMonitor::PodMonitor(cluster::Api& api, const Json& workload, std::function<void()> on_findings)
    : api_(api),
      workload_(workload),
      on_findings_(std::move(on_findings)),
      started_(api.loop().wall_time()),
      news_(api.loop()),
      tasks_(api.loop()) {
  tasks_.spawn([this] {
    if (!runs_to_completion(key_of(workload_))) api_.loop().sleep(kFirstLook);
    std::ignore = cluster::follow(api_, pods_of(workload_), [this](cluster::Change change, Json pod) {
      const std::string uid{uid_of(pod)};
      erase_at(pod, "metadata.managedFields");
      if (change == cluster::Change::Deleted) {
        pods_.erase(uid);
      } else {
        pods_[uid] = std::move(pod);
      }
      look_again();
      return true;
    });
  });
  tasks_.spawn([this] {
    for (Loop& loop = api_.loop();; loop.sleep(kBetweenReviews)) {
      // A failing pull turns hopeless with time alone.
      news_.wait([this] { return has_news_; },
                 findings_.trouble ? std::optional{loop.now() + 1s} : std::nullopt);
      has_news_ = false;
      findings_ = review();
      on_findings_();
    }
  });
}

void PodMonitor::look_again() {
  has_news_ = true;
  news_.notify_all();
}

PodFindings PodMonitor::review() {
  PodFindings findings;
  const bool is_daemon_set = key_of(workload_) == kinds::kDaemonSet;
  // Copied, as the looks that follow let the watch move on.
  cluster::Snapshot notable;
  for (const auto& [uid, pod] : pods_) {
    const bool unready = is_daemon_set && !has_condition(pod, "Ready");
    if (unready || health::restarts_of(pod) > 0 || health::trouble_of(pod)) notable.emplace(uid, pod);
  }
  if (!notable.empty()) refresh_replica_sets(notable);
  // Until the controller has seen the new template, the old Pods pass for current.
  const bool is_observed = integer_at(workload_, "status.observedGeneration").value_or(INT64_MAX) >=
                           integer_at(workload_, "metadata.generation");
  for (const auto& [uid, pod] : notable) {
    if (is_daemon_set && is_down_already(health::node_of(pod))) {
      ++findings.on_nodes_down_already;
    } else if (is_observed && health::is_current(pod, workload_, replica_sets_)) {
      judge(pod, findings);
    }
  }
  // A Pod that restarted may have been replaced since.
  for (const auto& [uid, history] : histories_) findings.restarts += history.restarts;
  // The counters cannot tell that the one updated Pod is not the one on a node that is down.
  const auto proves_the_update = [&](const auto& entry) {
    return has_condition(entry.second, "Ready") && health::is_current(entry.second, workload_, {});
  };
  if (is_daemon_set && std::ranges::none_of(pods_, proves_the_update)) findings.on_nodes_down_already = 0;
  return findings;
}

void PodMonitor::judge(const Json& pod, PodFindings& findings) {
  const Instant now = api_.loop().now();
  const int restarts = health::restarts_of(pod);
  PodHistory& history = histories_.try_emplace(std::string{uid_of(pod)}, PodHistory{restarts}).first->second;
  if (std::exchange(history.restarts, restarts) < restarts) history.restarted_at = now;
  auto trouble = health::trouble_of(pod);
  const bool pull_fails = trouble && trouble->what == health::Trouble::ImagePull;
  history.pull_failing_since =
      pull_fails ? std::optional{history.pull_failing_since.value_or(now)} : std::nullopt;
  if (!trouble || findings.hopeless) return;
  if (trouble->what == health::Trouble::Exited &&
      (!last_failure_ || last_failure_->trouble.pod != trouble->pod)) {
    last_failure_ = PodEvidence{*trouble};
    last_failure_ = gather_evidence(api_, string_at(pod, "metadata.namespace"), *trouble);
  }
  if (trouble->what == health::Trouble::CrashLoop && trouble->restarts >= kHopelessRestarts) {
    findings.hopeless = true;
    findings.evidence = history.restarted_at;
  } else if (pull_fails && now >= *history.pull_failing_since + kHopelessPull) {
    findings.hopeless = true;
    findings.evidence = now - kHopelessPull;
  }
  if (findings.hopeless || !findings.trouble) findings.trouble = std::move(trouble);
}

// Which ReplicaSet is current changes only with the revision, or when a new one makes Pods.
void PodMonitor::refresh_replica_sets(const cluster::Snapshot& pods) {
  std::set<std::string> hashes;
  for (const auto& [uid, pod] : pods) hashes.emplace(label(pod, "pod-template-hash"));
  const std::string state = format("{} {}", annotation(workload_, "deployment.kubernetes.io/revision"),
                                   join({hashes.begin(), hashes.end()}, " "));
  if (std::exchange(replica_sets_for_, state) != state)
    replica_sets_ = replica_sets_of(api_, Json(workload_));
}

bool PodMonitor::is_down_already(const std::string& node) {
  if (node.empty()) return false;
  if (const auto known = down_nodes_.find(node); known != down_nodes_.end()) return known->second;
  const Json live = api_.find({cluster::resources::kNodes, "", node}).value_or(nullptr);
  const Json& ready = condition(live, "Ready");
  return down_nodes_[node] = !live.is_null() && !is_true(ready) &&
                             parse_time(text_at(ready, "lastTransitionTime")) <= started_;
}

}  // namespace keelson::engine
