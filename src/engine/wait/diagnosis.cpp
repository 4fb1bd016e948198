#include "engine/wait/diagnosis.hpp"

#include "base/tasks.hpp"
#include "base/text.hpp"
#include "cluster/field_selector.hpp"
#include "cluster/resources.hpp"
#include "graph/references.hpp"
#include "manifest/conditions.hpp"
#include "manifest/kinds.hpp"
#include "manifest/selector.hpp"

namespace keelson::engine {
namespace {

constexpr int kLogLines = 12;
constexpr int kLogBytes = 64 * 1024;
constexpr std::size_t kEventsShown = 5;

// A node that has gone silent keeps a request for logs hanging.
constexpr Duration kLongestLogFetch = 3s;

std::vector<std::string> log_of(cluster::Api& api, const std::string& ns, const health::PodTrouble& trouble,
                                bool previous) {
  cluster::Request request{.path = cluster::path_of(cluster::resources::kPods, ns, trouble.pod) + "/log",
                           .accept = "application/json, */*"};
  add_parameter(request, "container", trouble.container);
  add_parameter(request, "tailLines", std::to_string(kLogLines));
  add_parameter(request, "limitBytes", std::to_string(kLogBytes));
  if (previous) add_parameter(request, "previous", "true");
  const cluster::Exchange reply = api.cluster().send(request);
  if (!reply || reply->status != 200 || reply->body.starts_with("unable to retrieve container logs"))
    return {};
  const auto lines = split(trim(reply->body), '\n');
  return {lines.end() - std::min<std::ptrdiff_t>(std::ssize(lines), kLogLines), lines.end()};
}

std::string_view time_of(const Json& event) {
  const std::string_view last = text_at(event, "lastTimestamp");
  return last.empty() ? text_at(event, "metadata.creationTimestamp") : last;
}

bool is_routine(const Json& event) { return text_at(event, "type") != "Warning"; }

// The oldest first.
std::vector<Json> events_of(cluster::Api& api, const std::vector<const Json*>& subjects) {
  std::vector<Json> events;
  for_each_index(api.loop(), subjects.size(), [&](std::size_t i) {
    const std::string ns = string_at(*subjects[i], "metadata.namespace");
    auto page = api.page({cluster::resources::kEvents, ns.empty() ? "default" : ns, "",
                          format("involvedObject.uid={}", uid_of(*subjects[i]))},
                         100);
    if (page) events.insert(events.end(), page->items.begin(), page->items.end());
  });
  std::ranges::stable_sort(events, {}, time_of);
  return events;
}

std::vector<std::string> recent_events(std::vector<Json> events) {
  if (!std::ranges::all_of(events, is_routine)) std::erase_if(events, is_routine);
  std::vector<std::string> lines;
  for (std::size_t i = events.size() - std::min(events.size(), kEventsShown); i < events.size(); ++i) {
    const Json& event = events[i];
    lines.push_back(format("event {} on {} {}: {}", text_at(event, "reason"),
                           text_at(event, "involvedObject.kind"), text_at(event, "involvedObject.name"),
                           text_at(event, "message")));
  }
  return lines;
}

std::string cure_for(const health::PodTrouble& trouble, const std::string& ns) {
  switch (trouble.what) {
    case health::Trouble::ImagePull: return "check the image's name and tag, and the Pod's pull secrets";
    case health::Trouble::MissingConfiguration: return "create what the Pod names, or add it to the bundle";
    case health::Trouble::Unschedulable:
      return "add nodes, or relax the Pod's requests, selectors or affinity";
    default:
      return format("the whole log is in `kubectl logs -n {} {} -c {}{}`", ns, trouble.pod, trouble.container,
                    trouble.log_is_previous ? " --previous" : "");
  }
}

void describe(const PodEvidence& evidence, const std::string& ns, Diagnostic& diagnostic) {
  const health::PodTrouble& trouble = evidence.trouble;
  // The reason for the wait may have said the same, less fully.
  std::erase_if(diagnostic.notes, [&](const std::string& note) {
    return note.starts_with("Pod ") || contains(note, trouble.summary);
  });
  diagnostic.notes.push_back(format("Pod {}: {}", trouble.pod, trouble.summary));
  if (!trouble.image.empty()) {
    diagnostic.notes.push_back("image " + trouble.image +
                               (trouble.digest.empty() ? "" : " (" + trouble.digest + ")"));
  }
  if (!trouble.detail.empty() && !contains(trouble.summary, trouble.detail))
    diagnostic.notes.push_back(trouble.detail);
  if (!evidence.last_words.empty()) {
    diagnostic.notes.push_back("its last log lines:\n" + join(evidence.last_words, "\n"));
  }
  diagnostic.help = cure_for(trouble, ns);
}

// A Pod that is merely not ready still has a container to point at, and a log.
std::optional<health::PodTrouble> unready_container(const Json& pod) {
  for (const char* list : {"status.initContainerStatuses", "status.containerStatuses"}) {
    for (const Json& container : items_at(pod, list)) {
      if (bool_at(container, "ready") == true || at(container, "state.running").is_null()) continue;
      const std::string name = string_at(container, "name");
      return health::PodTrouble{.what = health::Trouble::Exited,
                                .pod = string_at(pod, "metadata.name"),
                                .container = name,
                                .image = string_at(container, "image"),
                                .summary = format("container {} is running, but not ready", name)};
    }
  }
  return std::nullopt;
}

// A log may quote any Secret that the Pod is given, whoever made it.
void learn_secrets_of(Run& run, const Json& workload) {
  const std::vector<graph::Reference> references = graph::references_of(make_object(workload));
  for_each_index(run.loop(), references.size(), [&](std::size_t i) {
    const ObjectKey& key = references[i].target;
    if (key != kinds::kSecret) return;
    run.redactor().learn(
        run.api().find(cluster::target_of(cluster::resources::kSecrets, key)).value_or(nullptr));
  });
}

// The current Pod that has most to tell.
Json worst_pod(std::vector<Json> pods, const Json& workload, const std::vector<Json>& replica_sets) {
  Json worst;
  for (Json& pod : pods) {
    if (!health::is_current(pod, workload, replica_sets)) continue;
    if (health::trouble_of(pod)) return std::move(pod);
    if (!has_condition(pod, "Ready")) worst = std::move(pod);
  }
  return worst;
}

}  // namespace

cluster::Query pods_of(const Json& workload) {
  const ObjectKey key = key_of(workload);
  cluster::Query query{cluster::resources::kPods, key.ns};
  const Json& selector = at(workload, "spec.selector");
  if (key == kinds::kPod) {
    query.fields = cluster::name_selector(key.name);
  } else {
    query.labels = (key == kinds::kReplicationController ? Selector::from_labels(selector)
                                                         : Selector::from_spec(selector))
                       .to_query();
  }
  return query;
}

std::vector<Json> replica_sets_of(cluster::Api& api, const Json& workload) {
  if (key_of(workload) != kinds::kDeployment) return {};
  cluster::Query query = pods_of(workload);
  query.resource = cluster::resources::kReplicaSets;
  return api.list(query).value_or(cluster::Page{}).items;
}

PodEvidence gather_evidence(cluster::Api& api, const std::string& ns, health::PodTrouble trouble) {
  PodEvidence evidence{std::move(trouble)};
  const health::PodTrouble& known = evidence.trouble;
  if (known.what != health::Trouble::CrashLoop && known.what != health::Trouble::Exited) return evidence;
  within(api.loop(), kLongestLogFetch, [&] {
    evidence.last_words = log_of(api, ns, known, known.log_is_previous);
    if (evidence.last_words.empty() && known.restarts > 0) {
      evidence.last_words = log_of(api, ns, known, !known.log_is_previous);
    }
  });
  return evidence;
}

void diagnose(Run& run, const Json& live, Diagnostic& diagnostic, std::optional<PodEvidence> earlier) {
  if (uid_of(live).empty()) return;
  cluster::Api& api = run.api();
  const ObjectKey key = key_of(live);
  std::vector<const Json*> subjects{&live};
  std::vector<Json> replica_sets;
  Json pod;
  if (is_workload(key) && key != kinds::kCronJob) {
    replica_sets = replica_sets_of(api, live);
    auto pods = api.list(pods_of(live));
    if (failed_with(pods, cluster::Fault::Forbidden)) {
      diagnostic.notes.emplace_back("its Pods could tell why, but you may not list them");
      diagnostic.help =
          format("get the right to list Pods in namespace {}, and run the same command again", key.ns);
    }
    if (pods) pod = worst_pod(std::move(pods->items), live, replica_sets);
    if (!pod.is_null() && key != kinds::kPod) subjects.push_back(&pod);
    auto trouble = health::trouble_of(pod);
    if (!trouble && !earlier) trouble = unready_container(pod);
    if (trouble) {
      PodEvidence fresh = gather_evidence(api, key.ns, std::move(*trouble));
      if (!earlier || !fresh.last_words.empty() || earlier->last_words.empty()) earlier = std::move(fresh);
    }
    if (earlier && !earlier->last_words.empty()) learn_secrets_of(run, pod.is_null() ? live : pod);
    if (earlier) describe(*earlier, key.ns, diagnostic);
  }
  const std::vector<Json> events = events_of(api, subjects);
  for (std::string& event : recent_events(events)) diagnostic.notes.push_back(std::move(event));
  const auto is_latest_warning = [&](const Json& event) {
    return !is_routine(event) && time_of(event) == time_of(events.back());
  };
  if (diagnostic.code == "timeout" && !earlier && std::ranges::any_of(events, is_latest_warning))
    diagnostic.help = "mend what its last event reports, and run the same command again";
  const auto is_refusal = [](const std::string& note) { return note.starts_with("event FailedCreate "); };
  if (pod.is_null() &&
      (has_condition(live, "ReplicaFailure") || std::ranges::any_of(diagnostic.notes, is_refusal)))
    diagnostic.help = "the server refuses its Pods: change them, or the policy or quota that it names";
}

}  // namespace keelson::engine
