#include "support/fake_status.hpp"

#include <cstdint>
#include <initializer_list>

#include "base/text.hpp"
#include "manifest/kinds.hpp"
#include "manifest/object.hpp"

namespace keelson::test::fake {
namespace {

JsonArray conditions_of(std::initializer_list<std::string_view> types, bool hold) {
  JsonArray conditions;
  for (const std::string_view type : types) {
    conditions.emplace_back(JsonObject{{"type", type}, {"status", hold ? "True" : "False"}});
  }
  return conditions;
}

Json replicated_status(const Json& object, bool ready) {
  const std::int64_t generation = integer_at(object, "metadata.generation").value_or(1);
  const std::int64_t wanted = integer_at(object, "spec.replicas").value_or(1), up = ready ? wanted : 0;
  JsonArray conditions = conditions_of({"Available"}, ready);
  conditions.emplace_back(JsonObject{{"type", "Progressing"},
                                     {"status", "True"},
                                     {"reason", ready ? "NewReplicaSetAvailable" : "ReplicaSetUpdated"}});
  const std::string revision = format("revision-{}", generation);
  return JsonObject{{"observedGeneration", generation}, {"replicas", wanted},
                    {"updatedReplicas", wanted},        {"currentReplicas", wanted},
                    {"fullyLabeledReplicas", wanted},   {"readyReplicas", up},
                    {"availableReplicas", up},          {"currentRevision", revision},
                    {"updateRevision", revision},       {"conditions", conditions}};
}

Json daemon_status(const Json& object, int up) {
  return JsonObject{{"observedGeneration", at(object, "metadata.generation")},
                    {"desiredNumberScheduled", 1},
                    {"currentNumberScheduled", 1},
                    {"updatedNumberScheduled", 1},
                    {"numberAvailable", up},
                    {"numberReady", up}};
}

}  // namespace

Json status_for(const Json& object, bool ready) {
  const ObjectKey key = key_of(object);
  if (key == kinds::kDeployment || key == kinds::kStatefulSet || key == kinds::kReplicaSet) {
    return replicated_status(object, ready);
  }
  if (key == kinds::kDaemonSet) return daemon_status(object, ready ? 1 : 0);
  if (key == kinds::kJob) {
    return ready ? JsonObject{{"succeeded", 1}, {"conditions", conditions_of({"Complete"}, true)}}
                 : JsonObject{{"active", 1}};
  }
  if (key == kinds::kPod) {
    return JsonObject{{"phase", ready ? "Running" : "Pending"},
                      {"conditions", conditions_of({"Ready"}, ready)}};
  }
  if (key == kinds::kClaim) return JsonObject{{"phase", ready ? "Bound" : "Pending"}};
  if (key == kinds::kApiService) return JsonObject{{"conditions", conditions_of({"Available"}, ready)}};
  // A CRD that has been established stays so.
  if (key == kinds::kCrd && ready) {
    return JsonObject{{"acceptedNames", at(object, "spec.names")},
                      {"storedVersions", at(object, "status.storedVersions")},
                      {"conditions", conditions_of({"NamesAccepted", "Established"}, true)}};
  }
  return {};
}

}  // namespace keelson::test::fake
